import { DEFAULT_START_MS } from "../../tools/drills/drill";
import { alertsIn } from "./said";
import { truthOf } from "./truth";

/*
 * Holds the messages of one case against what really happened. Each promise has these excuses, and no others:
 *
 * - Any threshold of a level or ticket: An error rate within 5% of the threshold may count either way. For the
 *   throttles of batches, and of reads on a table whose index is read, that is a factor of two, since the generated
 *   items have 0.5 to 2 units. A request that got HTTP 500 may count among those that were not throttled, or not.
 * - Level 1: Bad requests may stop counting from 43 minutes after their alert last fired, since late metrics shorten
 *   the hour. They must after 62, unless the function was dead at some time. Two periods less than three minutes apart
 *   may count as one.
 * - A level is named in 8 minutes: The table is muted, the function is dead or the case ends within that time. Or a
 *   raise ends the throttling within five minutes, once in six hours, and a ticket of the last 75 minutes names it or a
 *   message gives the raise. While the function is dead, an outage with errors must get a page from CloudWatch.
 * - It is named in a page: An update will do in the two cases of rule 3 in docs/concepts/paging.md.
 * - A page is closed after 90 healthy minutes: The function was dead in the last 30.
 * - One lasting fault is one page: A fault that several tables share may take two, if one table reaches a level a
 *   minute after the others. No table is in both.
 * - Ten pages in an hour: Pages that CloudWatch sends while the function is dead are not counted. It sends one for each
 *   table and cause.
 * - A page tells something new: An alert may be paged again after five quiet minutes if its page stayed open for
 *   another alert, since its recovery has no message then. Also after a mute, or after the function was dead.
 * - The reason for throttling is named: Only in the five tables that a message describes, and while the throttling is
 *   under five minutes old. A provisioned table that has been idle may be short of capacity for its usual traffic.
 * - A ticket is not repeated within 30 minutes: The alert has reached its first level since six minutes before the
 *   first, which may have waited that long for its turn, and no page was owed for it. Or the table was muted, or the
 *   function was dead.
 * - The first raise for throttling is named within 14 minutes: A table is muted, the function is dead or the case ends
 *   within that time.
 * - A ticket is sent within 23 minutes: The alert may have reached a level by 40 minutes later, or the table is muted
 *   or idle, or the function is dead.
 */

/** Minutes from the arrival of a minute's metrics to its page. */
const DEADLINE = 8;

const range = (from, to) =>
  Array.from({ length: Math.max(0, Math.floor(to) - Math.ceil(from) + 1) }, (_, i) => Math.ceil(from) + i);
const overlaps = (spells, from, to) =>
  spells.some(({ minute, forMinutes }) => minute <= to && minute + forMinutes >= from);

function longestGap(minutes, from, to, test) {
  let [longest, gap] = [0, 0];
  for (const minute of range(Math.max(0, from), to)) {
    gap = minutes[minute] && test(minutes[minute]) ? 0 : gap + 1;
    longest = Math.max(longest, gap);
  }
  return longest;
}

/** The first minute of the run, at a level's share, that `minute` is in. A minute without requests ends no run. */
function runStart({ must, may }, served, minute, level, reading) {
  const minutes = reading === "must" ? must : may;
  let start = minute;
  for (let one = minute; one >= 0 && (minutes[one].share >= level || (reading === "may" && served[one] === 0)); one--)
    start = one;
  return start;
}

class Verdict {
  problems = [];
  /** How often each promise was put to the test, and each excuse used. */
  counts = {};
  /** Minutes from the metrics to the message, for each level that needed a new one. */
  delays = [];

  constructor(given, outcome) {
    this.given = given;
    this.truths = Object.fromEntries(
      given.keys.map((key) => [
        key,
        truthOf(key, outcome.requests[key], DEFAULT_START_MS, given.minutes, given.deaths.length === 0),
      ]),
    );
    this.alerts = new Map(Object.values(this.truths).flatMap(({ alerts }) => alerts.map((one) => [one.alert, one])));
    const all = outcome.recording.timeline
      .filter((entry) => "body" in entry)
      .map((entry) => ({ ...entry, at: (entry.atMs - DEFAULT_START_MS) / 60_000 }));
    this.firstRaise = outcome.recording.timeline.find(({ text }) => /^Raised .* are throttled/.test(text));
    this.ofCloudWatch = all.filter(({ type, key }) => type === "page" && !key);
    this.messages = all.filter(({ key }) => key).map((one) => ({ ...one, named: alertsIn(one.body) }));
    this.naming = new Map();
    for (const message of this.messages) {
      for (const { alert, level, isCounted } of message.named) {
        if (isCounted || message.type === "ticket")
          this.naming.set(alert, [...(this.naming.get(alert) ?? []), { ...message, level }]);
      }
    }
  }

  fail(problem, detail) {
    this.problems.push({ problem, detail });
  }

  count(what) {
    this.counts[what] = (this.counts[what] ?? 0) + 1;
  }

  /** When a minute's metrics can be read, and the newest minute that can be read at a time. */
  arrival = (minute) => minute + 1 + this.given.delayMinutes;
  newestAt = (at) => Math.floor(at) - 1 - this.given.delayMinutes;
  said = (alert, ...types) => (this.naming.get(alert) ?? []).filter(({ type }) => types.includes(type));
  mutesOf = (table) => this.given.mutes.filter((mute) => mute.table === table);
  closedAt = ({ key }) => this.messages.find(({ closes }) => closes?.includes(key))?.at ?? Infinity;

  /** Whether a message sent before a minute's metrics arrived still tells of that minute. */
  stillStands(truth, message, minute, level) {
    const [{ alert, table, may, must }, arrival] = [truth, this.arrival(minute)];
    const { served } = this.truths[table];
    const since = this.newestAt(message.at) + 1;
    const start = runStart(truth, served, minute, level, "must");
    const isLongRun = level > 1 && minute - start >= 30 && runStart(truth, served, minute, level, "may") > message.at;
    const wasMuted = range(since, minute).some(
      (one) =>
        must[one]?.level > 0 &&
        this.mutesOf(table).some(
          (mute) =>
            this.arrival(one) > mute.minute &&
            this.arrival(one) + 2 < mute.minute + mute.forMinutes &&
            !overlaps(this.given.deaths, this.arrival(one), this.arrival(one) + 2),
        ),
    );
    return (
      this.closedAt(message) >= arrival &&
      !this.said(alert, "recovery").some(({ at }) => at > message.at && at < arrival) &&
      longestGap(may, since, minute, (one) => one.level >= level) <= 60 &&
      arrival - message.at <= 240 &&
      !isLongRun &&
      !wasMuted
    );
  }

  excuseFor({ alert, table, must }, minute) {
    const arrival = this.arrival(minute);
    if (arrival + DEADLINE >= this.given.minutes) return "the case ends first";
    if (overlaps(this.mutesOf(table), arrival - 1, arrival + DEADLINE)) return "muted";
    if (overlaps(this.given.deaths, arrival - 1, arrival + DEADLINE)) return "the function is dead";
    const isRaised = this.messages.some(
      ({ at, body }) => at <= arrival + DEADLINE && at > arrival - 75 && body.includes("- Raised"),
    );
    const hasTicket = this.said(alert, "ticket").some(({ at }) => at <= arrival + DEADLINE && at > arrival - 75);
    const isOver = range(minute + 1, minute + 5).some((one) => must[one]?.share < 1);
    if (!alert.includes("throttled") || table !== "sized" || !(isRaised || hasTicket) || !isOver) return undefined;
    this.cured ??= {};
    if (!(minute - this.cured[alert] < 355)) this.cured[alert] = minute;
    return minute - this.cured[alert] <= 5 ? "a raise cured it" : undefined;
  }

  checkEachLevelIsNamed(truth) {
    const { alert, must } = truth;
    const told = this.said(alert, "page", "update");
    const timed = new Set();
    for (const [minute, { level }] of must.entries()) {
      if (level === 0) continue;
      const arrival = this.arrival(minute);
      const enough = told.filter((one) => one.level >= level && one.at <= arrival + DEADLINE);
      // A reminder of a lower level keeps a higher one that was told standing, so the newest message is what ages.
      const newest = told.findLast(({ at }) => at < arrival);
      const earlier = enough.findLast(({ at }) => at < arrival);
      const stands =
        earlier &&
        this.stillStands(truth, { ...newest, key: earlier.key }, minute, level) &&
        longestGap(truth.may, this.newestAt(earlier.at) + 1, minute, (one) => one.level >= level) <= 60;
      const next = stands
        ? undefined
        : (enough.find(({ at }) => at >= arrival) ??
          (earlier &&
            told.find(({ at }) => at >= arrival && at <= arrival + DEADLINE && this.closedAt(earlier) >= arrival)));
      const excuse = stands || next ? undefined : this.excuseFor(truth, minute);
      this.count(excuse ? `excused: ${excuse}` : "minutes that had to be told");
      if (next && !timed.has(next)) this.delays.push(next.at - arrival);
      timed.add(next);
      if (!stands && !next && !excuse)
        return this.fail("a level was not named in time", `${alert}: level ${level} of minute ${minute}`);
      const isLasting = level > 1 && range(minute, minute + DEADLINE).every((one) => must[one]?.level > 1);
      const isOpen = () => told.some((one) => one.at <= arrival + DEADLINE && this.closedAt(one) > arrival + DEADLINE);
      if (isLasting && !isOpen() && !this.excuseFor(truth, minute))
        return this.fail("an outage had no open incident", `${alert}: minute ${minute}`);
    }
  }

  /** Whether a page tells something of this alert that has not been told. */
  isNews({ alert, table, level }, { at }) {
    const truth = this.alerts.get(alert);
    const before = this.said(alert, "page", "update").filter((one) => one.at < at);
    const last = before.findLast((one) => one.level >= level);
    if (!last || this.said(alert, "recovery").some((one) => one.at > last.at && one.at < at)) return true;
    // An alert that recovers while its page stays open for another table gets no message.
    const [since, newest] = [this.newestAt(last.at), this.newestAt(at)];
    const isShared =
      new Set(last.named.map((one) => one.alert)).size > 1 || before.some(({ type }) => type === "update");
    if (isShared && longestGap(truth.must, since - 7, newest, (one) => one.share >= 1) >= 5) return true;
    if (longestGap(truth.must, since - 30, newest, (one) => one.level >= level) >= 43) return true;
    if (at - before.at(-1).at > 239.99 || overlaps([...this.mutesOf(table), ...this.given.deaths], last.at, at))
      return true;
    const { served } = this.truths[table];
    return (
      level > 1 &&
      range(newest - DEADLINE, newest).some(
        (minute) =>
          minute >= 0 &&
          minute - runStart(truth, served, minute, level, "may") >= 29 &&
          runStart(truth, served, minute, level, "must") > last.at - 1,
      )
    );
  }

  checkPage(message) {
    const { type, at, text, named } = message;
    const counted = named.filter(({ isCounted }) => isCounted);
    if (counted.length === 0) this.fail("a page named nothing", text);
    for (const one of counted) {
      const { alert, table, cause, level, paragraph } = one;
      const recent = this.alerts.get(alert)?.may.slice(Math.max(0, Math.floor(at) - 40), this.newestAt(at) + 1) ?? [];
      const hasWaited = overlaps(this.given.deaths, at - 2, at);
      if (!recent.some((minute) => minute.level >= level) && !hasWaited)
        return this.fail("a page named what did not happen", `${alert} at ${at}`);
      if (this.mutesOf(table).some(({ minute, forMinutes }) => at > minute && at < minute + forMinutes))
        this.fail("a muted table paged", `${alert} at ${at}`);
      if (type === "update") this.checkUpdate(message, one);
      const reasons = this.given.reasonsOf(table);
      const isFresh = recent.slice(-5).some((minute) => minute.level >= level);
      if (paragraph && isFresh && cause.startsWith("throttled")) {
        this.count("reasons checked");
        if (!reasons.some((reason) => reason.test(paragraph)))
          this.fail("a page gave the wrong reason", `${alert} at ${at}`);
      }
    }
    if (!counted.some((one) => this.isNews(one, message))) this.fail("a page told nothing new", `${text} at ${at}`);
    if (type === "page" && counted.every((one) => this.roseAtOnce(one, at)))
      this.fail("a level that rose at once paged again", `${text} at ${at}`);
    const firstFiring = ({ alert }) => this.alerts.get(alert).may.findIndex(({ level }) => level > 0);
    const isTooSoon = (one) => one.cause.startsWith("throttled") && at < this.arrival(firstFiring(one)) + 3.99;
    if (
      type === "page" &&
      counted.every(isTooSoon) &&
      /- Raised.*Next step\n- Check that the throttling stops/s.test(message.body) &&
      counted.length === 1
    )
      this.fail("a page did not wait for a raise", `${text} at ${at}`);
    const isCrowd = counted.every(
      (one) =>
        this.crowdOf(one, at, 5).size >= 5 && !this.said(one.alert, "page", "update").some((told) => told.at < at),
    );
    if (type === "page" && counted.length > 0 && isCrowd) this.fail("a sixth table paged", `${text} at ${at}`);
  }

  /** Whether this level was there two minutes after the alert's last page, and has not been named since. */
  roseAtOnce({ alert, level }, at) {
    const page = this.said(alert, "page").findLast((one) => one.at < at);
    if (!page || at - page.at > 10 || this.closedAt(page) < at || overlaps(this.given.deaths, page.at, at))
      return false;
    const { must, table } = this.alerts.get(alert);
    return (
      page.level < level &&
      must[this.newestAt(page.at + 2)]?.level >= level &&
      !overlaps(this.mutesOf(table), page.at, at)
    );
  }

  /** The other tables that an open page names for this cause and level. With `sure`, only those still at it lately. */
  crowdOf({ table, cause, level }, at, sure = 0) {
    const isAtIt = ({ alert }) =>
      !sure ||
      range(this.newestAt(at) - sure, this.newestAt(at)).every(
        (one) => this.alerts.get(alert).must[one]?.level >= level,
      );
    const open = this.messages.filter(
      (one) => ["page", "update"].includes(one.type) && one.at < at && this.closedAt(one) >= at,
    );
    const alike = open
      .flatMap(({ named }) => named)
      .filter((one) => one.isCounted && one.cause === cause && one.level >= level);
    const tables = new Set(alike.filter(isAtIt).map((one) => one.table));
    if (sure) tables.delete(table);
    return tables;
  }

  /** An update wakes nobody, so it may stand in for a page only in two cases. */
  checkUpdate({ at, key }, named) {
    const page = this.messages.find((one) => one.key === key && one.type === "page");
    const { may } = this.alerts.get(named.alert);
    const isSettling =
      page &&
      this.said(named.alert, "page", "update").some((one) => one.key === key && one.at <= page.at + 3) &&
      range(0, this.newestAt(page.at + 3)).some((one) => may[one]?.level >= named.level);
    const excuse = isSettling
      ? "the level rose within three minutes of its page"
      : this.crowdOf(named, at).size >= 5 && "five tables were named";
    if (excuse && this.closedAt(page) >= at) this.count(`an update, since ${excuse}`);
    else this.fail("an update took the place of a page", `${named.alert} at ${at}`);
  }

  checkClosed(page) {
    const all = this.messages.filter(({ key, type }) => key === page.key && type !== "recovery");
    const tables = [...new Set(all.flatMap(({ named }) => named.map(({ table }) => table)))];
    const dueAt = Math.max(
      ...tables.map((table) => {
        const first = Math.max(0, this.newestAt(all.at(-1).at));
        const last = range(first + 89, this.given.minutes - 1).find((minute) =>
          range(minute - 89, minute).every(this.truths[table].isHealthy),
        );
        return last === undefined ? Infinity : this.arrival(last);
      }),
    );
    if (dueAt >= this.given.minutes || overlaps(this.given.deaths, dueAt - 30, dueAt)) return;
    this.count("pages that had to be closed");
    const isWellSince = tables.every((table) =>
      range(this.newestAt(dueAt) - 89, this.newestAt(dueAt)).every(this.truths[table].isHealthy),
    );
    if (isWellSince && this.closedAt(page) > dueAt) this.fail("a page stayed open", `${page.text} at ${page.at}`);
  }

  checkRecovery({ at, named }) {
    for (const { alert, table } of named.filter(({ isCounted }) => isCounted)) {
      const [{ must }, newest] = [this.alerts.get(alert), this.newestAt(at)];
      const lastBad = must.findLastIndex(({ share }, minute) => share >= 1 && minute <= newest);
      const earlier = this.said(alert, "recovery").findLast((one) => one.at < at);
      const firedBefore =
        earlier && must.findLastIndex(({ level }, minute) => level > 0 && minute <= this.newestAt(earlier.at));
      const isBack =
        earlier &&
        firedBefore >= 0 &&
        range(this.newestAt(earlier.at) + 1, firedBefore + 43).some(
          (one) => must[one]?.level > 0 && !overlaps(this.given.deaths, this.arrival(one), this.arrival(one) + 1),
        );
      const isSameReturn = isBack && longestGap(must, firedBefore, lastBad, ({ level }) => level > 0) < 43;
      const quiet = isSameReturn && must[lastBad].level > 0 ? 43 : 5;
      this.count(isSameReturn ? "recoveries of a fault that had come back" : "first recoveries");
      const isFresh = this.said(alert, "page").some((one) => one.at <= at && at - one.at < 4.99);
      if (newest - lastBad < quiet || isFresh) this.fail("a recovery came too soon", `${alert} at ${at}`);
      if (!range(lastBad + 1, newest).some((minute) => this.truths[table].served[minute] > 0))
        this.fail("a recovery had no successful call", `${alert} at ${at}`);
    }
  }

  checkTickets({ alert, table, may, must }) {
    const tickets = [...new Map(this.said(alert, "ticket").map((one) => [one.at, one])).values()];
    const hindrances = [...this.mutesOf(table), ...this.given.deaths];
    const due = must.findIndex(
      ({ isWorthATicket }, minute) => isWorthATicket && !may.slice(0, minute + 40).some(({ level }) => level > 0),
    );
    const dueAt = this.arrival(due) + 15 + DEADLINE;
    const hasTraffic = range(due, due + 16).every((minute) => this.truths[table].served[minute] > 0);
    if (due >= 0 && dueAt < this.given.minutes && hasTraffic && !overlaps(hindrances, due, dueAt)) {
      this.count("tickets that were owed");
      if (!tickets.some(({ at }) => at <= dueAt)) this.fail("a ticket was missing", `${alert}: minute ${due}`);
    }
    const counted = tickets.filter(({ named }) =>
      named.some((one) => one.alert === alert && one.isCounted && one.paragraph),
    );
    for (const [i, { at }] of counted.entries()) {
      if (!may.slice(0, this.newestAt(at) + 1).some(({ share }) => share >= 0))
        this.fail("a ticket named what did not happen", `${alert} at ${at}`);
      const earlierAt = counted[i - 1]?.at ?? -Infinity;
      if (at - earlierAt >= 30 || overlaps(hindrances, earlierAt, at)) continue;
      const hasLevel = (minutes, until) =>
        minutes.slice(Math.max(0, Math.floor(earlierAt) - 60), this.newestAt(until) + 1).some(({ level }) => level > 0);
      // The earlier ticket may have waited six minutes for its turn.
      if (hasLevel(may, at) && !hasLevel(must, earlierAt - 6))
        this.count("excused: a second ticket, for a level that was not paged");
      else this.fail("a ticket was repeated", `${alert} at ${at}`);
    }
  }

  /** Whatever was said before, the first raise for throttling is named in some message. */
  checkRaise() {
    const from = (this.firstRaise?.atMs - DEFAULT_START_MS) / 60_000;
    const dueAt = from + 6 + DEADLINE;
    if (!(dueAt < this.given.minutes) || overlaps([...this.given.mutes, ...this.given.deaths], from - 1, dueAt)) return;
    this.count("raises that had to be named");
    if (!this.messages.some(({ at, body }) => at <= dueAt && body.includes("- Raised")))
      this.fail("a raise was not named", `minute ${from}`);
  }

  /** While the function is dead, CloudWatch pages for that, and for each table whose calls fail. */
  checkCloudWatch() {
    const pagesOf = (table) =>
      this.ofCloudWatch.filter(
        ({ text, body }) =>
          `${text} ${body}`.includes(`Table shop-dev-${table}`) && new RegExp(`shop-dev-${table}\\b`).test(body),
      );
    for (const [table, { alerts }] of Object.entries(this.truths)) {
      for (const { at } of pagesOf(table)) {
        const wasBad = alerts.some(({ may }) => may.slice(0, Math.ceil(at)).some(({ share }) => share >= 0));
        if (!wasBad || !overlaps(this.given.deaths, at - 60, at))
          this.fail("CloudWatch paged without need", `${table} at ${at}`);
      }
      const { must } = alerts.find(({ alert }) => alert.endsWith("errors"));
      for (const { minute, forMinutes } of this.given.deaths) {
        const end = minute + forMinutes;
        const first = range(minute, this.newestAt(end - DEADLINE)).find((one) => must[one].level > 1);
        if (first === undefined || this.mutesOf(table).length > 0) continue;
        this.count("outages left to CloudWatch");
        if (!pagesOf(table).some(({ at }) => at <= this.arrival(first) + DEADLINE))
          this.fail("CloudWatch did not page", `${table}: minute ${first}`);
      }
    }
  }

  checkVolume() {
    const pages = this.messages.filter(({ type }) => type === "page");
    this.pages = pages.length;
    this.mostInAnHour = Math.max(
      0,
      ...pages.map((first) => pages.filter(({ at }) => at >= first.at && at < first.at + 60).length),
    );
    if (this.mostInAnHour > 10) this.fail("over ten pages in an hour", this.mostInAnHour);
    const news = pages.filter(({ text }) => !text.startsWith("REMINDER"));
    const tables = news.flatMap(({ named }) => [
      ...new Set(named.filter((one) => one.isCounted).map((one) => one.table)),
    ]);
    const isRepeated = new Set(tables).size < tables.length || news.length > 2;
    if (this.given.shape === "lasting" && isRepeated)
      this.fail("one lasting fault paged twice", news.map(({ at }) => at).join(", "));
    if (this.given.shape === "lasting" && news.length === 2)
      this.count("excused: a shared fault reached a level later on one table");
  }
}

/** What is wrong with the messages of one case, and how much there was to check. */
export function verdictOn(given, outcome) {
  const verdict = new Verdict(given, outcome);
  for (const truth of verdict.alerts.values()) {
    verdict.checkEachLevelIsNamed(truth);
    verdict.checkTickets(truth);
  }
  for (const message of verdict.messages) {
    if (message.type === "page" || message.type === "update") verdict.checkPage(message);
    if (message.type === "page") verdict.checkClosed(message);
    if (message.type === "recovery") verdict.checkRecovery(message);
  }
  verdict.checkRaise();
  verdict.checkCloudWatch();
  verdict.checkVolume();
  const { problems, counts, delays, pages, mostInAnHour } = verdict;
  return {
    seed: given.seed,
    shape: given.shape,
    tables: given.keys.length,
    problems,
    counts,
    delays,
    pages,
    mostInAnHour,
  };
}
