import type { TableShape } from "../model/spec";
import type { Route } from "./definition";

// A row describes its settings with these. The config's schema and the argument types both follow from that.

/** The values that a threshold may have. */
export interface ThresholdRange {
  type: "whole" | "amount";
  min: number;
  max: number;
}

/** A setting that takes one of a few words. */
export interface OneOf<Word extends string = string> {
  type: "oneOf";
  words: readonly Word[];
}

/** Settings for some of a kind's alarms, such as those on writes. */
export interface Narrower<Inner> {
  type: "narrower";
  settings: Inner;
}

/** A map of settings by name. The names are fixed, or are those of something that the table has. */
export interface ByName<Inner, Name extends string = string> {
  type: "byName";
  settings: Inner;
  names: readonly Name[] | { noun: string; of(table: TableShape): string[] };
}

/** The settings that a kind of alarm takes, and the values that each may have. */
export interface SettingsSchema {
  readonly [name: string]: ThresholdRange | OneOf | Narrower<SettingsSchema> | ByName<SettingsSchema>;
}

export const COUNT: ThresholdRange = { type: "whole", min: 1, max: 1e12 };
export const PERCENT: ThresholdRange = { type: "amount", min: 1, max: 100 };
export const SECONDS: ThresholdRange = { type: "whole", min: 1, max: 86_400 };
export const MILLISECONDS: ThresholdRange = { type: "amount", min: 0.1, max: 600_000 };

export function oneOf<const Word extends string>(words: Word[]): OneOf<Word> {
  return { type: "oneOf", words };
}

export function narrower<Inner extends SettingsSchema>(settings: Inner): Narrower<Inner> {
  return { type: "narrower", settings };
}

export function bySide<Inner extends SettingsSchema>(
  settings: Inner,
): Inner & Record<"read" | "write", Narrower<Inner>> {
  return { ...settings, read: narrower(settings), write: narrower(settings) };
}

export function byName<Inner extends SettingsSchema, Name extends string = string>(
  names: ByName<Inner, Name>["names"],
  settings: Inner,
): ByName<Inner, Name> {
  return { type: "byName", names, settings };
}

/**
 * One level of the alarm settings. A narrower level inherits what it leaves out. `false` stands for
 * `{ enabled: false }`, and `"ticket"` for `{ route: "ticket" }`.
 */
export type Switchable<Inner> =
  | boolean
  | Route
  | (object &
      Inner & {
        /** Default: true. */
        enabled?: boolean;
        /** Which topic hears of it. Each kind of alarm has its own default. */
        route?: Route;
      });

type AlarmArgs<Own> = Switchable<
  {
    [Name in keyof Own]?: Own[Name] extends Narrower<infer Inner>
      ? AlarmArgs<Inner>
      : Own[Name] extends ByName<infer Inner, infer Key>
        ? Partial<Record<Key, AlarmArgs<Inner>>>
        : Own[Name] extends OneOf<infer Word>
          ? Word
          : number;
  } & {
    /** In how many minutes the condition must hold, from 1 to 720, within a window three minutes longer. */
    minutes?: number;
  }
>;

/** The arguments that tune these rows. */
export type ArgsOfRows<Row extends { setting: string; settings: SettingsSchema }> = {
  [One in Row as One["setting"]]?: AlarmArgs<One["settings"]>;
};
