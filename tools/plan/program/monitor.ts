import type * as Pulumi from "@pulumi/pulumi";
import type * as Messages from "@pulumi/pulumi/proto/resource_pb";
import { isMap } from "../../../config/fields";
import { nameInProgram, type PlannedResource } from "../planned-resource";
import { Lookups } from "./lookups";
import { madeUpOutputs, type Values } from "./made-up";
import type { ProgramSetup } from "./project";
import type { MadeUpPlace, StandIns } from "./stand-ins";
import { Transforms } from "./transforms";
import { givenResult } from "./values-file";

type Reply = (error: unknown, response?: unknown) => void;
type Runtime = typeof Pulumi.runtime;

const STACK = "pulumi:pulumi:Stack";
const STACK_REFERENCE = "pulumi:pulumi:StackReference";

/** As the engine makes them. The mock monitor's own forget all ancestors but the parent. */
function urnOf({ stack, project }: ProgramSetup, parent: string, type: string, name: string): string {
  const parentType = parent.split("::")[2];
  const qualified = parentType && parentType !== STACK ? `${parentType}$${type}` : type;
  return `urn:pulumi:${[stack, project, qualified, name].join("::")}`;
}

/** Values as plain JSON: secrets unwrapped, assets without their marker, and unknown values left out. */
function plain(runtime: Runtime, value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => plain(runtime, item));
  if (typeof value !== "object" || value === null) return value === runtime.unknownValue ? undefined : value;
  if (runtime.isRpcSecret(value)) return plain(runtime, runtime.unwrapRpcSecret(value));
  const entries = Object.entries(value).map(([key, inner]) => [key, plain(runtime, inner)]);
  return Object.fromEntries(entries.filter(([key, inner]) => key !== runtime.specialSigKey && inner !== undefined));
}

function optionsOf(parent: string, options: Messages.TransformResourceOptions): PlannedResource["options"] {
  const some = (list: string[]): string[] | undefined => (list.length > 0 ? list : undefined);
  return {
    parent: parent || undefined,
    dependsOn: some(options.getDependsOnList().sort()),
    deletedWith: options.getDeletedWith() || undefined,
    protect: options.getProtect() || undefined,
    ignoreChanges: some(options.getIgnoreChangesList()),
    deleteBeforeReplace: options.getDeleteBeforeReplace() || undefined,
    retainOnDelete: options.getRetainOnDelete() || undefined,
    import: options.getImport() || undefined,
  };
}

/**
 * Takes the engine's place for a dry run, on top of Pulumi's mock monitor, which knows neither transforms nor resource
 * options. The map that it returns fills, by URN, as the program registers resources.
 */
export async function installMonitor(
  fromSdk: NodeJS.Require,
  setup: ProgramSetup,
  standIns: StandIns,
): Promise<Map<string, PlannedResource>> {
  const { runtime }: typeof Pulumi = fromSdk(".");
  const { Struct } = fromSdk("google-protobuf/google/protobuf/struct_pb");
  const { RegisterResourceResponse }: typeof Messages = fromSdk("./proto/resource_pb");
  const { CallResponse, InvokeResponse } = fromSdk("./proto/provider_pb");
  const resources = new Map<string, PlannedResource>();
  const states = new Map<string, Values>();
  const lookups = new Lookups(standIns, setup.values);
  const transforms = new Transforms(fromSdk);

  const placeOf = (provider = ""): MadeUpPlace => {
    const region = resources.get(provider.slice(0, provider.lastIndexOf("::")))?.inputs.region;
    return { ...standIns.home, ...(typeof region === "string" && { region }) };
  };

  /** Mocks answer only for resources that are read and not made, as by `Topic.get`. */
  const newResource = ({ type, name, id = name, inputs, provider }: Pulumi.runtime.MockResourceArgs) => {
    if (type === STACK_REFERENCE) return { id, state: { ...inputs, outputs: {}, secretOutputNames: [] } };
    const given = givenResult(setup.values, `${nameInProgram(type)}.get`, { id });
    const named = id.startsWith("arn:") ? { name: id.split(/[:/]/).at(-1), arn: id } : { name: id };
    return { id, state: { ...madeUpOutputs(type, name, named, placeOf(provider)), ...named, ...inputs, ...given } };
  };
  await runtime.setMocks({ newResource, call: () => ({}) }, setup.project, setup.stack, true, setup.organization);
  Object.assign(fromSdk("./runtime/state").getStore(), { supportsTransforms: true, supportsInvokeTransforms: true });

  async function registerResource(request: Messages.RegisterResourceRequest): Promise<unknown> {
    const [type, name, parent] = [request.getType(), request.getName(), request.getParent()];
    const urn = urnOf(setup, parent, type, name);
    const options = await transforms.applyToResource(urn, request);
    if (resources.has(urn)) throw new Error(`Two resources have the URN ${urn}. Give one another name.`);
    const given: Values = request.getObject()?.toJavaScript() ?? {};
    const inputs = plain(runtime, given) as Values;
    const secrets = Object.keys(given).filter((key) => JSON.stringify(given[key]).includes(runtime.specialSecretSig));
    const isCustom = request.getCustom();
    const madeUp = isCustom ? madeUpOutputs(type, name, inputs, placeOf(options.getProvider())) : {};
    const outputs = isCustom ? { ...madeUp, ...inputs } : {};
    resources.set(urn, { urn, type, name, inputs, outputs, secrets, options: optionsOf(parent, options) });
    // A provider fills in parts of a nested input, and builds its own components, so those outputs stay unknown.
    const flat = Object.entries(given).filter(([key]) => key === "tags" || ![inputs[key]].flat().some(isMap));
    const state = isCustom ? { ...madeUp, ...Object.fromEntries(flat) } : {};
    const id = String(madeUp.id ?? "");
    states.set(urn, { urn, id, state });
    return new RegisterResourceResponse().setUrn(urn).setId(id).setObject(Struct.fromJavaScript(state));
  }

  async function invoke(request: Messages.ResourceInvokeRequest): Promise<unknown> {
    const token = request.getTok();
    const isResource = token === "pulumi:pulumi:getResource";
    if (!isResource) await transforms.applyToLookup(request);
    const args = plain(runtime, request.getArgs()?.toJavaScript() ?? {}) as Values;
    const result = isResource
      ? (states.get(String(args.urn)) ?? { urn: args.urn, id: "", state: {} })
      : lookups.answer(token, args, placeOf(request.getProvider()));
    return new InvokeResponse().setReturn(Struct.fromJavaScript(result));
  }

  /** Only a table's own account of its config is kept. Any other component's outputs may hold secrets. */
  function registerResourceOutputs(request: Messages.RegisterResourceOutputsRequest): object {
    const resource = resources.get(request.getUrn());
    const declared = resource?.type.startsWith("tablekeeper:") && request.getOutputs()?.toJavaScript().declared;
    if (resource && declared) resource.outputs.declared = plain(runtime, declared);
    return {};
  }

  const ignore = (): object => ({});
  const methods: Record<string, (request: never) => unknown> = {
    registerResource,
    invoke,
    call: () => new CallResponse().setReturn(Struct.fromJavaScript({ result: runtime.unknownValue })),
    registerStackTransform: (callback) => transforms.ofStack.push(callback),
    registerStackInvokeTransform: (callback) => transforms.ofLookups.push(callback),
    // Hooks are accepted, and never called.
    registerResourceHook: ignore,
    registerErrorHook: ignore,
    registerResourceOutputs,
    signalAndWaitForShutdown: ignore,
  };
  const monitor = runtime.getMonitor() as object;
  Reflect.set(monitor, "newUrn", urnOf.bind(undefined, setup));
  for (const [name, method] of Object.entries(methods)) {
    // An error here is left unhandled, which ends the plan with its own message.
    Reflect.set(monitor, name, async (request: never, reply: Reply) => reply(null, await method(request)));
  }
  return resources;
}
