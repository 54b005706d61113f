name: service
description: A table, and a Lambda that uses it through the client
main: index.ts
runtime:
  name: nodejs
  options:
    typescript: false
    nodeargs: --require tsx/cjs
