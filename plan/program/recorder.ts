import type * as Pulumi from "@pulumi/pulumi";
import type { RegisterResourceRequest } from "@pulumi/pulumi/proto/resource_pb";
import type { PlannedResource } from "../planned-resource";
import { madeUpLookup, madeUpOutputs, madeUpReference } from "./made-up";
import type { ProgramSetup } from "./project";

type Values = Record<string, unknown>;
type Reply = (error: Error | null, response?: unknown) => void;

/** The parts of Pulumi's mock monitor that we extend. Mocks are not shown resource options, but it is. */
interface Monitor {
  newUrn(parent: string, type: string, name: string): string;
  registerResource(request: RegisterResourceRequest, reply: Reply): void;
}

const STACK = "pulumi:pulumi:Stack";

/** As the engine makes them. The mock monitor's own forget all ancestors but the parent. */
function urnOf({ stack, project }: ProgramSetup, parent: string, type: string, name: string): string {
  const parentType = parent.split("::")[2];
  const qualified = parentType && parentType !== STACK ? `${parentType}$${type}` : type;
  return `urn:pulumi:${[stack, project, qualified, name].join("::")}`;
}

/** Wire values as plain JSON: secrets unwrapped, and assets without their marker. */
function plain(runtime: typeof Pulumi.runtime, value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => plain(runtime, item));
  if (typeof value !== "object" || value === null) return value;
  if (runtime.isRpcSecret(value)) return plain(runtime, runtime.unwrapRpcSecret(value));
  const entries = Object.entries(value).filter(([key]) => key !== runtime.specialSigKey);
  return Object.fromEntries(entries.map(([key, inner]) => [key, plain(runtime, inner)]));
}

function optionsOf(request: RegisterResourceRequest): PlannedResource["options"] {
  const some = (list: string[]): string[] | undefined => (list.length > 0 ? list : undefined);
  return {
    parent: request.getParent() || undefined,
    dependsOn: some(request.getDependenciesList().sort()),
    deletedWith: request.getDeletedwith() || undefined,
    protect: request.getProtect() || undefined,
    ignoreChanges: some(request.getIgnorechangesList()),
    deleteBeforeReplace: request.getDeletebeforereplace() || undefined,
    retainOnDelete: request.getRetainondelete() || undefined,
    import: request.getImportid() || undefined,
  };
}

/** Puts `pulumi` under mocks. The map that it returns fills, by URN, as the program registers resources. */
export async function record(
  { runtime, output, StackReference }: typeof Pulumi,
  setup: ProgramSetup,
): Promise<Map<string, PlannedResource>> {
  const resources = new Map<string, PlannedResource>();
  const regionOf = (provider = ""): string => {
    const own = resources.get(provider.slice(0, provider.lastIndexOf("::")))?.inputs.region;
    return String(own ?? setup.config["aws:region"] ?? process.env.AWS_REGION ?? "us-east-1");
  };

  const standIn = (name: Pulumi.Input<string>): Pulumi.Output<string> =>
    output(name).apply((key) => {
      console.error(`warning: another stack's output "${key}" cannot be read here, and has a stand-in.`);
      return madeUpReference(key, regionOf());
    });
  Object.assign(StackReference.prototype, { getOutput: standIn, requireOutput: standIn });

  runtime.setAllConfig(setup.config);
  await runtime.setMocks(
    {
      call: ({ token, inputs, provider }) => madeUpLookup(token, inputs, regionOf(provider)),
      newResource: ({ type, name, inputs, provider, custom }) => {
        const state = custom ? madeUpOutputs(type, name, inputs, regionOf(provider)) : inputs;
        return { id: custom ? String(state.id) : undefined, state };
      },
    },
    setup.project,
    setup.stack,
    false,
    "organization",
  );

  const monitor = runtime.getMonitor() as unknown as Monitor;
  const register = monitor.registerResource.bind(monitor);
  monitor.newUrn = (parent, type, name) => urnOf(setup, parent, type, name);
  monitor.registerResource = (request, reply) => {
    const [type, name] = [request.getType(), request.getName()];
    const urn = urnOf(setup, request.getParent(), type, name);
    if (resources.has(urn)) throw new Error(`Two resources have the URN ${urn}. Give one another name.`);
    const given = request.getObject()?.toJavaScript() ?? {};
    const inputs = plain(runtime, given) as Values;
    const secrets = Object.keys(given).filter((key) => JSON.stringify(given[key]).includes(runtime.specialSecretSig));
    const outputs = request.getCustom() ? madeUpOutputs(type, name, inputs, regionOf(request.getProvider())) : {};
    resources.set(urn, { urn, type, name, inputs, outputs, secrets, options: optionsOf(request) });
    register(request, reply);
  };
  return resources;
}
