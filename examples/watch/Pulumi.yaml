name: watch
description: Alarms and pages for tables that something else owns
main: index.ts
runtime:
  name: nodejs
  options:
    typescript: false
    nodeargs: --require tsx/cjs
