import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { nameInProgram } from "../planned-resource";
import { madeUpArn, type Values } from "./made-up";
import { type MadeUpPlace, STAND_IN, type StandIns } from "./stand-ins";
import { givenResult, type RealValues } from "./values-file";

const MAX_DEPTH = 4;

/** The required fields of an interface in a provider's generated typings, with their types. */
function fieldsOf(typings: string, qualifiedName: string[]): [name: string, type: string][] {
  const start = qualifiedName.reduce((from, name, i) => {
    const keyword = i === qualifiedName.length - 1 ? "interface" : "namespace";
    return from < 0 ? from : typings.indexOf(`${keyword} ${name} {`, from);
  }, 0);
  if (start < 0) return [];
  const indent = /^ */.exec(typings.slice(typings.lastIndexOf("\n", start) + 1, start))?.[0];
  const body = typings.slice(typings.indexOf("{", start), typings.indexOf(`\n${indent}}`, start));
  const fields = body.matchAll(new RegExp(`^${indent} {4}(?:readonly )?(\\w+): (\\{[^}]*\\}(?:\\[\\])?|[^;]+);`, "gm"));
  return [...fields].map(([, name = "", type = ""]) => [name, type]);
}

/** Answers a program's lookups from the values file, or else with stand-ins of the shape that the typings give. */
export class Lookups {
  private readonly files = new Map<string, string>();

  constructor(
    private readonly standIns: StandIns,
    private readonly real: RealValues,
  ) {}

  answer(token: string, args: Values, place: MadeUpPlace): Values {
    const name = nameInProgram(token);
    const given = givenResult(this.real, name, args);
    const known = knownAnswer(name, args, place);
    if (known) return { ...known, ...given };
    const label = [args.name, args.id, args.secretId, args.keyId].find((value) => typeof value === "string");
    if (!given) {
      const entry = { lookups: { [name]: [{ args: label && args.name ? { name: label } : {}, result: {} }] } };
      this.standIns.sources.set(`the lookup ${name}${label ? ` of "${label}"` : ""}`, entry);
    }
    const typed = this.typedAnswer(token, [name, JSON.stringify(args)]);
    const ownName = String(args.name ?? args.functionName ?? args.bucket ?? typed.id ?? STAND_IN);
    const arn = "arn" in typed ? { arn: madeUpArn(token, ownName, place) } : {};
    const region = "region" in typed ? { region: place.region } : {};
    return { ...typed, ...arn, ...region, ...zones(name, place), ...args, ...given };
  }

  private read(file: string): string {
    if (!this.files.has(file)) this.files.set(file, existsSync(file) ? readFileSync(file, "utf8") : "");
    return this.files.get(file) ?? "";
  }

  /** A provider's SDK has a module for each lookup, which has been loaded by now, with its typings beside it. */
  private typedAnswer(token: string, seed: string[]): Values {
    const name = token.split(":")[2] ?? "";
    const module = Object.keys(require.cache).find(
      (file) => basename(file) === `${name}.js` && this.read(file).includes(`"${token}"`),
    );
    if (!module) return {};
    const outputs = (): string =>
      [".", "..", "../.."].map((up) => this.read(join(dirname(module), up, "types/output.d.ts"))).find(Boolean) ?? "";

    const objectOf = (fields: [string, string][], path: string[]): Values =>
      Object.fromEntries(fields.map(([field, type]) => [field, valueOfType(type, field, path)]));
    const valueOfType = (type: string, field: string, path: string[]): unknown => {
      if (type === "string[]") return this.standIns.list(field, path);
      if (type.endsWith("[]")) return [valueOfType(type.slice(0, -2), field, path)];
      if (type === "number") return 1;
      if (type === "boolean") return false;
      if (type.startsWith("{") && !/: any;/.test(type)) return {};
      if (!type.startsWith("outputs.")) return this.standIns.text(field, path);
      const isTooDeep = path.length - seed.length >= MAX_DEPTH;
      return isTooDeep ? {} : objectOf(fieldsOf(outputs(), type.split(".").slice(1)), [...path, field]);
    };
    const result = `${name.charAt(0).toUpperCase()}${name.slice(1)}Result`;
    return objectOf(fieldsOf(this.read(module.replace(/js$/, "d.ts")), [result]), seed);
  }
}

function zones(name: string, { region }: MadeUpPlace): Values {
  return name === "aws.getAvailabilityZones" ? { names: ["a", "b", "c"].map((zone) => region + zone) } : {};
}

/** The lookups that ask only where the program is deployed. */
function knownAnswer(name: string, args: Values, { account, region }: MadeUpPlace): Values | undefined {
  const asked = args.region ?? args.name ?? region;
  const answers: Record<string, Values> = {
    "aws.getCallerIdentity": { id: account, accountId: account, userId: account, arn: `arn:aws:iam::${account}:root` },
    "aws.getRegion": { id: asked, region: asked, name: asked, description: asked, endpoint: `${STAND_IN}.invalid` },
    "aws.getPartition": { id: "aws", partition: "aws", dnsSuffix: "amazonaws.com", reverseDnsPrefix: "com.amazonaws" },
  };
  return answers[name];
}
