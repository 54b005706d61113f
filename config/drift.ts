import type { Deferred } from "../model/spec";

/**
 * Each setting of a type, as text such as ".capacity.read.min is number". A list counts as its members, and a
 * feature that has no settings as its switch.
 */
type Leaves<T, Path extends string = ""> = unknown extends T
  ? `${Path} is anything`
  : T extends Deferred | Promise<unknown>
    ? `${Path} is an output`
    : T extends boolean | Record<string, never>
      ? `${Path} is boolean`
      : T extends readonly (infer Member)[]
        ? Leaves<Member, Path>
        : T extends object
          ? { [Key in keyof T & string]: Leaves<T[Key], `${Path}.${string extends Key ? "*" : Key}`> }[keyof T & string]
          : T extends string | number
            ? `${Path} is ${T extends number ? "number" : string extends T ? "text" : T}`
            : never;

/** A plain value where the spec has a map is a shorthand for that map. */
type WithoutShorthands<Leaf, SpecLeaves> = Leaf extends `${infer Path} is ${string}`
  ? [Extract<SpecLeaves, `${Path}.${string}`>] extends [never]
    ? Leaf
    : never
  : never;

/** The settings, and the choices of a setting, that only one of two types has. */
export type Drift<Spec, Other> =
  Exclude<Leaves<Spec>, Leaves<Other>> | WithoutShorthands<Exclude<Leaves<Other>, Leaves<Spec>>, Leaves<Spec>>;

/** Fails to compile, and names the setting, if there is any drift. */
export type None<Found extends never> = Found;
