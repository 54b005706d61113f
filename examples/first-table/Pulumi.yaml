name: first-table
description: One on-demand table with its alarms, dashboard and pages
main: index.ts
runtime:
  name: nodejs
  options:
    typescript: false
    nodeargs: --require tsx/cjs
