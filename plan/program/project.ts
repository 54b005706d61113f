import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { isMap } from "../../config/fields";
import { readYamlFile } from "./yaml-file";

export interface StackChoice {
  /** A folder at or below the project's. Default: the working directory. */
  cwd?: string;
  /** Default: "dev". */
  stack?: string;
  /** Read in place of the stack's own file. */
  configFile?: string;
}

/** All that is needed to run a Pulumi program without Pulumi. */
export interface ProgramSetup {
  project: string;
  stack: string;
  directory: string;
  main: string;
  /** As Pulumi hands it over: full keys, and JSON for anything but a string. */
  config: Record<string, string>;
}

/** Stands for a value that only Pulumi can decrypt. It is a URL, since pagers' URLs are this config's secrets. */
const SECRET = "https://secret.invalid/";

function yamlFileIn(directory: string, stem: string): string | undefined {
  return ["yaml", "yml"].map((ending) => join(directory, `${stem}.${ending}`)).find(existsSync);
}

function findProjectFile(from: string): string {
  for (let directory = from; ; directory = dirname(directory)) {
    const file = yamlFileIn(directory, "Pulumi");
    if (file) return file;
    if (dirname(directory) === directory) {
      throw new Error(`There is no Pulumi.yaml in ${from} or above it. Run this in your Pulumi project's folder.`);
    }
  }
}

function readMap(file: string): Record<string, unknown> {
  const content = readYamlFile(file) ?? {};
  if (!isMap(content)) throw new Error(`${file}: must be a map of settings, such as "config:". Correct it.`);
  return content;
}

function configEntries(file: string, content: Record<string, unknown>): [string, unknown][] {
  const stray = Object.keys(content).find((key) => key.includes(":") || /^config$/i.test(key) !== (key === "config"));
  if (stray) throw new Error(`${file}: Pulumi ignores "${stray}" here. Settings go under "config:", indented.`);
  const config = content.config ?? {};
  if (!isMap(config)) throw new Error(`${file}: config must be a map of keys to values. Correct it.`);
  return Object.entries(config);
}

function asConfigValue(value: unknown): string {
  let secrets = 0;
  const hide = (_key: string, inner: unknown): unknown =>
    isMap(inner) && Object.keys(inner).join() === "secure" ? `${SECRET}${++secrets}` : inner;
  const shown = hide("", value) ?? "";
  return typeof shown === "object" ? JSON.stringify(shown, hide) : String(shown);
}

/** Finds the project and merges its config with the stack's, by Pulumi's rules. */
export function readSetup({ cwd = process.cwd(), stack: fullStack = "dev", configFile }: StackChoice): ProgramSetup {
  const projectFile = findProjectFile(resolve(cwd));
  const directory = dirname(projectFile);
  const settings = readMap(projectFile);
  const project = settings.name;
  if (typeof project !== "string") throw new Error(`${projectFile}: has no name. Add one, as "name: my-project".`);

  const stack = basename(fullStack);
  const stackFolder = join(directory, String(settings.stackConfigDir ?? "."));
  const stackFile = configFile ? resolve(cwd, configFile) : yamlFileIn(stackFolder, `Pulumi.${stack}`);
  if (!stackFile && stack !== "dev") {
    throw new Error(`There is no Pulumi.${stack}.yaml in ${stackFolder}. Check --stack, or give --config-file.`);
  }
  const stackSettings = stackFile ? readMap(stackFile) : {};
  if (stackSettings.environment) {
    console.error(`warning: ${stackFile} imports a Pulumi ESC environment, whose values are not read here.`);
  }

  const entries = [
    ...configEntries(projectFile, settings)
      .map(([key, value]) => [key, isMap(value) ? (value.value ?? value.default) : value] as const)
      .filter(([, value]) => value !== undefined),
    ...(stackFile ? configEntries(stackFile, stackSettings) : []),
  ];
  const config = Object.fromEntries(
    entries.map(([key, value]) => [key.includes(":") ? key : `${project}:${key}`, asConfigValue(value)]),
  );
  return { project, stack, directory, main: resolve(directory, String(settings.main ?? ".")), config };
}
