import { expect, test } from "vitest";
import { Feeds } from "../../../client";
import { interleave, patternWorld, seededRandom, through } from "../../support/pattern-world";

async function start(more) {
  const { options } = await patternWorld(more);
  const feeds = new Feeds(options);
  for (const [time, input] of ["ana", "bob", "bob"].entries())
    await feeds.add(input, { id: `p${time}`, time, data: null });
  const shown = async (feed) => (await feeds.read(feed, { consistent: true })).items.map(({ id }) => id);
  return { options, feeds, shown };
}

test("one item, or all of an input's, leaves every feed, and the same inputs then fill the room", async () => {
  const { feeds, shown } = await start({ feedLimits: { maxItems: 2 } });
  for (const feed of ["x", "y"]) await feeds.setInputs(feed, ["ana", "bob"]);
  await feeds.remove("bob", { id: "p2", time: new Date(2) });
  expect([await shown("x"), await shown("y")]).toEqual([["p1"], ["p1"]]);
  await feeds.clearInput("bob");
  await feeds.setInputs("x", ["ana", "bob"]);
  expect([await shown("x"), await shown("y")]).toEqual([["p0"], []]);
});

test("an item that is taken down during a build is not in the feed, in any order of their requests", async () => {
  for (let seed = 0; seed < 30; seed++) {
    const { options, shown } = await start();
    const feeds = (around) => new Feeds(through(options, around));
    await interleave(seededRandom(seed), [
      (around) => feeds(around).setInputs("x", ["ana", "bob"]),
      (around) => (seed % 2 ? feeds(around).clearInput("ana") : feeds(around).remove("ana", { id: "p0", time: 0 })),
    ]);
    expect(await shown("x")).toEqual(["p2", "p1"]);
  }
});
