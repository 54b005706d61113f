import type { Series } from "./metric-store";

/** The three types of metric math: a scalar, a time series, and an array of time series. */
export type Value = number | Series | { many: Series[] };

/** `count` is the number of periods in the range that is being evaluated. */
export type MathFunction = (args: Value[], count: number) => Value;

export function isMany(value: Value): value is { many: Series[] } {
  return typeof value === "object" && "many" in value;
}

/** A division by zero drops the point. */
const finite = (value: number): number | undefined => (Number.isFinite(value) ? value : undefined);
const pointOf = (value: number | Series, i: number): number | undefined =>
  typeof value === "number" ? value : value[i];
const generate = (count: number, point: (i: number) => number | undefined): Series => {
  const series: Series = [];
  for (let i = 0; i < count; i++) series.push(point(i));
  return series;
};

/** A result exists wherever either series has a point, and the other's gap counts as 0. */
function combine(left: Value, right: Value, operate: (a: number, b: number) => number): Value {
  if (isMany(left)) return { many: left.many.map((one) => single(combine(one, right, operate))) };
  if (isMany(right)) return { many: right.many.map((one) => single(combine(left, one, operate))) };
  if (typeof left === "number") {
    if (typeof right === "number") return operate(left, right);
    return right.map((b) => (b === undefined ? b : finite(operate(left, b))));
  }
  if (typeof right === "number") return left.map((a) => (a === undefined ? a : finite(operate(a, right))));
  return left.map((a, i) => ((a ?? right[i]) === undefined ? undefined : finite(operate(a ?? 0, right[i] ?? 0))));
}

function single(value: Value | undefined): Series {
  if (!Array.isArray(value)) throw new Error("it has a scalar or an array where one time series belongs");
  return value;
}

function notMany(value: Value | undefined): number | Series {
  return typeof value === "number" ? value : single(value);
}

const operator =
  (operate: (a: number, b: number) => number | boolean): MathFunction =>
  ([left = 0, right = 0]) =>
    combine(left, right, (a, b) => Number(operate(a, b)));

const and = operator((a, b) => a !== 0 && b !== 0);
const or = operator((a, b) => a !== 0 || b !== 0);

export const OPERATORS = new Map<string, MathFunction>([
  ["+", operator((a, b) => a + b)],
  ["-", operator((a, b) => a - b)],
  ["*", operator((a, b) => a * b)],
  ["/", operator((a, b) => a / b)],
  ["^", operator((a, b) => a ** b)],
  ["==", operator((a, b) => a === b)],
  ["!=", operator((a, b) => a !== b)],
  ["<", operator((a, b) => a < b)],
  ["<=", operator((a, b) => a <= b)],
  [">", operator((a, b) => a > b)],
  [">=", operator((a, b) => a >= b)],
  ["AND", and],
  ["&&", and],
  ["OR", or],
  ["||", or],
]);

function eachSeries(value: Value | undefined, change: (series: Series) => Series): Value {
  return value !== undefined && isMany(value) ? { many: value.many.map(change) } : change(single(value));
}

const pointwise =
  (change: (point: number) => number): MathFunction =>
  ([value]) =>
    eachSeries(value, (series) => series.map((point) => (point === undefined ? point : finite(change(point)))));

const present = (series: Series): number[] => series.filter((point) => point !== undefined);
const total = (points: number[]): number => points.reduce((a, b) => a + b, 0);

/** Of one series, a scalar. Of an array, a series. */
const aggregate =
  (summarise: (points: number[], width: number) => number): MathFunction =>
  ([value], count) => {
    if (value === undefined || !isMany(value)) {
      const points = present(single(value));
      return summarise(points, points.length);
    }
    return generate(count, (i) => {
      const points = present(value.many.map((series) => series[i]));
      return points.length > 0 ? summarise(points, value.many.length) : undefined;
    });
  };

export const repeatLast: MathFunction = ([value]) =>
  eachSeries(value, (series) => {
    let last: number | undefined;
    return series.map((point) => {
      last = point ?? last;
      return last;
    });
  });

const choose: MathFunction = ([test, whenTrue, whenFalse], count) => {
  const condition = notMany(test);
  const yes = notMany(whenTrue);
  const no = whenFalse === undefined ? [] : notMany(whenFalse);
  if (typeof condition === "number") return generate(count, (i) => pointOf(condition === 0 ? no : yes, i));
  return condition.map((point, i) => {
    if (point === undefined) return point;
    return point === 0 ? pointOf(no, i) : (pointOf(yes, i) ?? 0);
  });
};

const fill: MathFunction = ([value, filler]) =>
  eachSeries(value, (series) => series.map((point, i) => point ?? pointOf(notMany(filler), i)));

export const FUNCTIONS = new Map<string, { arity: number[]; apply: MathFunction }>([
  ["ABS", { arity: [1], apply: pointwise(Math.abs) }],
  ["CEIL", { arity: [1], apply: pointwise(Math.ceil) }],
  ["FLOOR", { arity: [1], apply: pointwise(Math.floor) }],
  ["SUM", { arity: [1], apply: aggregate(total) }],
  ["AVG", { arity: [1], apply: aggregate((points, width) => total(points) / width) }],
  ["MIN", { arity: [1], apply: aggregate((points) => Math.min(...points)) }],
  ["MAX", { arity: [1], apply: aggregate((points) => Math.max(...points)) }],
  ["IF", { arity: [2, 3], apply: choose }],
  ["FILL", { arity: [2], apply: fill }],
  ["TIME_SERIES", { arity: [1], apply: ([value], count) => generate(count, (i) => pointOf(notMany(value), i)) }],
]);
