import { type Problem, problemIf } from "../../config/problems";
import { streamViewCode } from "../../model/aws-terms";
import { scalableTargets } from "../../model/scalable";
import { boundsAt } from "../../model/schedule";
import type { TableShape } from "../../model/spec";
import { holderPath, indexDifferences, liveHolder, shapeDifferences } from "./differences";
import type { Deploy } from "./guards";
import type { LiveTable } from "./live-table";
import { startingCapacity } from "./settings";

/** What this deploy does that its owner should know of first. */
export function deployWarnings({ spec, live, nowMs }: Deploy): Problem[] {
  if (!live) {
    return problemIf(
      spec.importFrom,
      ["importFrom"],
      "makes a table without its tags, stream, class or deletion protection. Deploy again afterwards to set them.",
    );
  }
  const built = indexDifferences(spec, live).filter(({ path }) => Object.hasOwn(spec.indexes, path[1] ?? ""));
  return [
    ...problemIf(
      !spec.ttl && live.ttl.enabled,
      ["ttl"],
      `is being turned off: items will no longer expire by "${live.ttl.attribute}".`,
    ),
    ...problemIf(
      live.streamView && live.streamView !== streamViewCode(spec),
      ["stream"],
      "ends the current stream. Subscribers do not get the records that they have yet to read from it.",
    ),
    ...scalableTargets(spec).flatMap((target) => {
      const { max } = boundsAt(target, nowMs);
      const now = liveHolder(live, target.index)?.provisioned[target.side] ?? 0;
      return problemIf(
        now > max,
        [...holderPath(target.index), "capacity", target.side, "max"],
        `is ${max}, under the ${now} units provisioned now. If the limit was raised by hand, a deploy with a ` +
          "refresh puts it back and cuts capacity: raise it here first.",
      );
    }),
    ...built.flatMap(({ path }) => {
      const index = path[1] ?? "";
      const capacity = spec.indexes[index]?.capacity ?? spec.capacity;
      const write = capacity ? startingCapacity(index, capacity, live).write : 0;
      return [
        ...problemIf(live.indexes.has(index), path, "is deleted and built again. It cannot be read until that ends."),
        ...problemIf(
          capacity && write > capacity.write.max,
          path,
          `is built with ${write} write units, over its maximum, so that it cannot throttle the table. ` +
            "Auto scaling lowers that when the build ends.",
        ),
      ];
    }),
  ];
}

/** Where a watched table is not as declared, so that its alarms would miss something. */
export function watchWarnings(spec: TableShape, tableName: string, live?: LiveTable): Problem[] {
  if (!live) return [{ path: ["tableName"], message: `names no table in this region ("${tableName}"). Check it.` }];
  return shapeDifferences(spec, live).map(({ path, config, live: now }) => ({
    path,
    message: `is ${config}, but the live table has ${now}. "tablekeeper describe --watch ${tableName}" prints its config.`,
  }));
}
