import { expect, test } from "vitest";
import { LargeValues } from "../../../client";
import { noise, patternWorld } from "../../support/pattern-world";

test.each([100, 3000])(
  "a conditional put of %i bytes replaces only what it expects, and leaves nothing if refused",
  async (bytes) => {
    const { options, census, sweepNextDay } = await patternWorld({ pieceBytes: 1024 });
    const values = new LargeValues(options);
    const put = (seed, conditions) =>
      values.put("a", noise(seed, bytes), { fields: { seed }, ...conditions }).catch(({ reason }) => reason);
    expect(await put(0, { expect: { seed: 0 } })).toBe("missing");
    const { sha256 } = await put(1, { ifAbsent: true });
    expect(await put(2, { ifAbsent: true })).toBe("exists");
    const racing = await Promise.all([3, 4].map((seed) => put(seed, { ifSha256: sha256 })));
    expect(racing.filter((result) => result === "condition")).toHaveLength(1);
    expect((await values.get("a")).value).toEqual(noise(racing.find(({ fields }) => fields).fields.seed, bytes));
    await sweepNextDay();
    expect(await census()).toEqual(bytes === 100 ? { value: 1 } : { value: 1, claims: 1, chunk: 3 });
  },
);
