import { digest } from "../../../model/names";

export const STAND_IN = "stand-in";

export interface MadeUpPlace {
  account: string;
  region: string;
}

/** An ARN's service and the start of its resource part, by the words in a name that call for it. */
const ARN_FORMS: [words: RegExp, service: string, start: string][] = [
  [/kms|key/i, "kms", "key/"],
  [/function|lambda/i, "lambda", "function:"],
  [/role/i, "iam", "role/"],
  [/policy|boundary/i, "iam", "policy/"],
  [/stream/i, "kinesis", "stream/"],
  [/table/i, "dynamodb", "table/"],
  [/queue|sqs/i, "sqs", ""],
  [/./, "sns", ""],
];

/** A name for each form of text that a stand-in can take. */
const FORM_NAMES = [
  ...["id", "url", "subnet", "securityGroup", "account"],
  ...["key", "topic", "queue", "function", "role", "policy", "stream", "table"].map((kind) => `${kind}Arn`),
];

const LIST_NAME = /(ids|arns|names|urls|cidrs|blocks|zones|subnets|regions)$/i;

/** What Pulumi and Node look for on any value, to tell what it is. */
const PROBED = /^(__|then$|apply$|promise$|toJSON$|inspect$|doNotCapture$|deploymentOnlyModule$)/;

export function arnOf({ account, region }: MadeUpPlace, service: string, resource: string): string {
  return `arn:aws:${service}:${service === "iam" ? "" : region}:${account}:${resource}`;
}

/**
 * Makes the values that stand for what a plan cannot know. Nothing says what shape a secret or another stack's output
 * has, so a stand-in is a string that can also be read as more: each field of it is another stand-in, it has the
 * methods of a list, and `JSON.parse` gives it back.
 */
export class StandIns {
  /** What was stood in for, in words, each with the entry of a values file that would replace it. */
  readonly sources: Map<string, object> = new Map();
  private readonly made = new Set<string>();

  constructor(readonly home: MadeUpPlace) {}

  /** Text of the form that `name` calls for, such as a key's ARN for "kmsKeyArn". `seed` sets it apart from others. */
  text(name: string, seed: readonly string[]): string {
    const id = `${STAND_IN}-${digest([...seed, name])}`;
    if (/cidr/i.test(name)) return "10.0.0.0/16";
    if (/(account|owner)(id)?s?$/i.test(name)) return this.home.account;
    if (/subnet/i.test(name)) return this.adopt(`subnet-${id}`);
    if (/securityGroup/i.test(name)) return this.adopt(`sg-${id}`);
    if (/url|webhook/i.test(name)) return this.adopt(`https://${id}.invalid/`);
    const [, service, start] = ARN_FORMS.find(([words]) => words.test(name)) ?? [];
    return this.adopt(service && /(arns?|boundary)$/i.test(name) ? arnOf(this.home, service, start + id) : id);
  }

  /** For a stand-in that does not match `pattern`, one that does. Any other text comes back as it is. */
  inForm(text: string, pattern: RegExp): string {
    if (!this.made.has(text) || pattern.test(text)) return text;
    return FORM_NAMES.map((name) => this.text(name, [text])).find((other) => pattern.test(other)) ?? text;
  }

  list(name: string, seed: readonly string[]): string[] {
    return ["0", "1", "2"].map((position) => this.text(name, [...seed, position]));
  }

  /** A value of unknown type: a list if its name says so. */
  value(name: string, seed: readonly string[]): string | string[] {
    return LIST_NAME.test(name) ? this.list(name, seed) : this.text(name, seed);
  }

  has(value: unknown): value is string {
    return typeof value === "string" && this.made.has(value);
  }

  /** Makes `text` a stand-in. */
  adopt(text: string): string {
    if (this.made.size === 0) this.extendStrings();
    this.made.add(text);
    return text;
  }

  /** A stand-in must be a primitive to pass through Pulumi, so its fields come from behind String.prototype. */
  private extendStrings(): void {
    const get = (target: object, field: string | symbol, text: unknown): unknown => {
      if (typeof field === "symbol" || field in target || !this.has(text) || PROBED.test(field)) {
        return Reflect.get(target, field, text);
      }
      const method = Reflect.get(Array.prototype, field);
      return typeof method === "function" ? method.bind(this.list("id", [text])) : this.value(field, [text]);
    };
    Object.setPrototypeOf(String.prototype, new Proxy({}, { get }));
    const { parse } = JSON;
    JSON.parse = (text, reviver) => (this.has(text) ? text : parse(text, reviver));
  }
}
