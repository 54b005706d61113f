import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { builtFile } from "../../model/built-files";
import type { PlannedResource } from "../../plan/planned-resource";
import type { Recording } from "../recording";
import { pageData } from "./page-data";

/** One HTML file that draws the stack's real dashboards with each recording's data. It fetches nothing. */
export function previewPage(resources: PlannedResource[], recordings: Recording[]): string {
  // No "<" is left, so no text in the data can end its script element.
  const data = JSON.stringify(pageData(resources, recordings)).replaceAll("<", "\\u003c");
  const [script, styles] = ["page.js", "page.css"].map((file) =>
    readFileSync(builtFile("rehearsal", "preview", file), "utf8"),
  );
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>tablekeeper preview</title>
<style>${styles}</style>
</head>
<body>
<header>
  <strong>tablekeeper</strong>
  <select id="run" aria-label="Run"></select>
  <select id="view" aria-label="Dashboard"></select>
  <span class="note">The stack's real dashboard, drawn with <b>simulated</b> data. Times are UTC.</span>
</header>
<main id="dashboard"></main>
<aside>
  <h2>Timeline</h2>
  <p id="key"></p>
  <ol id="timeline"></ol>
</aside>
<script type="application/json" id="data">${data}</script>
<script>${script}</script>
</body>
</html>
`;
}

/** Writes the preview page, and returns its full path. */
export function writePreview(file: string, resources: PlannedResource[], recordings: Recording[]): string {
  const path = resolve(file);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, previewPage(resources, recordings));
  return path;
}
