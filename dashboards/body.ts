export interface SeriesOptions {
  id: string;
  label?: string;
  expression?: string;
  stat?: string;
  period?: number;
  visible?: boolean;
  color?: string;
}

/** A metric's namespace, name and each dimension's name and value, then its options; or an expression's options. */
export type SeriesRow = [...string[], SeriesOptions];

export interface Mark {
  value: number;
  label: string;
  color: string;
}

export interface GraphProperties {
  title: string;
  region: string;
  view: "timeSeries";
  period: number;
  metrics: SeriesRow[];
  yAxis: { left: { min: number; label: string; showUnits: boolean } };
  annotations?: { horizontal: Mark[] };
}

export type Widget = { width: number; height: number } & (
  | { type: "metric"; properties: GraphProperties }
  | { type: "text"; properties: { markdown: string; background?: "transparent" } }
  | {
      type: "alarm";
      properties: { title: string; alarms: string[]; sortBy: "stateUpdatedTimestamp"; states?: ["ALARM"] };
    }
);

export type PlacedWidget = Widget & { x: number; y: number };

/** As CloudWatch's PutDashboard takes it. */
export interface DashboardBody {
  start: string;
  widgets: PlacedWidget[];
}

/** What an alarm's ARN needs beside its region and name. */
export interface ArnScope {
  partition: string;
  accountId: string;
}

export const COLUMNS = 24;

/** Places widgets left to right, and starts a new row when the next does not fit. */
export function layOut(widgets: Widget[]): DashboardBody {
  let [x, y, bottom] = [0, 0, 0];
  const placed = widgets.map((widget) => {
    if (x + widget.width > COLUMNS) [x, y] = [0, bottom];
    const at = { x, y };
    x += widget.width;
    bottom = Math.max(bottom, y + widget.height);
    return { ...widget, ...at };
  });
  return { start: "-PT3H", widgets: placed };
}
