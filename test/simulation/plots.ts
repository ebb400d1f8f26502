// What happens in a run: first trouble, then calm, then the reckoning.

import { HOUR_MS, MINUTE_MS } from "../../src/core/limits.ts";
import { Customers } from "./cast/customers.ts";
import { ERRAND } from "./cast/model.ts";
import {
  FREE_ORDER,
  isRefund,
  KEYED_REFUND_TOOLS,
  LARGE_CENTS,
  REFUND_TOOLS,
  STAPLE_TOOLS,
} from "./cast/shop.ts";
import { Staff } from "./cast/staff.ts";
import { OWNERS_AGENT, Visitors } from "./cast/visitors.ts";
import { FORGERIES, PRIVATE, signatureOf } from "./cast/words.ts";
import {
  checkLedger,
  checkNobodyWaits,
  checkRedacted,
  checkStatistics,
  checkWokenByRoom,
  takeStock,
} from "./oracle/stocktake.ts";
import { Scene, SWEEP_MS } from "./scene.ts";
import { CALM, type Run, type Weather } from "./world/run.ts";

const MAX_CASES = 4;
/** Every retry, sweep and slow summary fits in this. */
const SETTLING_MS = 45 * MINUTE_MS;

const STAFF_REPLY = { author: "staff", name: "Sam", text: "I will take it from here." } as const;

/** All that can be done to a case from outside. */
function movesIn(scene: Scene) {
  const { run, platform, money, helpdesk } = scene;
  const { dice } = run;
  const customers = new Customers(scene);
  const staff = new Staff(scene);
  const ask = (request: (api: ReturnType<Scene["case"]>) => Promise<unknown>) => (caseId: string) =>
    scene.insist(() => request(scene.case(caseId)));
  let updates = 0;
  const moves = {
    open: () =>
      scene.customers.size < MAX_CASES &&
      customers.open(dice.pick(["ada", "ada", "bo"]), { anonymous: dice.chance(0.2) }).opened,
    write: (caseId: string) => customers.write(caseId),
    writeAtLength: (caseId: string) => customers.writeAtLength(caseId),
    writeDoubtfully: (caseId: string) => customers.writeDoubtfully(caseId),
    attach: (caseId: string) => customers.attach(caseId),
    placeRule: (caseId: string) => staff.placeRule(caseId),
    release: () => staff.release(dice.pick(money.holds.filter(({ placedAt }) => placedAt < run.now))),
    decide: () => Promise.all([...scene.customers.keys()].map((caseId) => staff.decide(caseId))),
    leaveNote: (caseId: string) => staff.leaveNote(caseId),
    reply: (caseId: string) =>
      dice.chance(0.1) ? customers.attach(caseId, STAFF_REPLY) : customers.write(caseId, STAFF_REPLY),
    takeOver: ask((api) => api.handOff("Sam")),
    assign: ask((api) => api.assign(dice.pick(["Sam", "Kim", null]), "Sam")),
    free: ask((api) => api.free("Sam", "Kim")),
    setMode(caseId: string) {
      const mode = dice.pick(["live", "draft"] as const);
      return ask((api) => api.setMode(mode, "Sam"))(caseId);
    },
    moveSwitch: () => staff.moveSwitch(),
    deployMode: () =>
      platform.deploy({ ...platform.agent, mode: platform.agent.mode === "draft" ? "live" : "draft" }),
    resume: () =>
      Promise.all(
        [...scene.audits].map(
          ([caseId, { status }]) => status === "handed_off" && ask((api) => api.resume("Sam"))(caseId),
        ),
      ),
    retryModel: ask((api) => api.retryModel("Sam")),
    close: ask((api) => api.close("Sam")),
    reopen: ask((api) => api.resume("Sam")),
    actInHelpdesk: (caseId: string) =>
      helpdesk.changeHands(caseId, dice.pick(["taken", "taken", "given_back", "given_back", "resolved"])),
    changeContact: (caseId: string) => helpdesk.changeContact(caseId),
    /** The longest outage outlasts the outbox's patience with a reply. */
    helpdeskOutage: () => (helpdesk.downUntil = run.now + dice.pick([5_000, 3 * MINUTE_MS, 15 * MINUTE_MS])),
    breakHelpdesk: () => (helpdesk.isBroken = true),
    mendHelpdesk: () => (helpdesk.isBroken = false),
    compact: ask((api) => api.compact(5_000)),
    async redact(caseId: string) {
      const password = dice.chance(0.7) ? signatureOf(run).replace("signed", "password") : undefined;
      if (password) await customers.write(caseId, { text: `I sign in with ${password}.` });
      await staff.redact(caseId, password);
    },
    eraseCase: (caseId: string) => staff.eraseCase(caseId),
    eraseCustomer: (caseId: string) => staff.eraseCustomer(scene.customers.get(caseId) as string),
    deploy() {
      run.note(`deploys of ${scene.deployments.change()}`);
      platform.deploy(scene.deployments.current());
    },
    setTotal: (caseId: string) => staff.placeRule(caseId, undefined, ["on a total", "on a count"]),
    deny: (caseId: string) => staff.decide(caseId, 0.2),
    changeFacts: () => (scene.shop.owed *= dice.pick([1.5, 20])),
    renameRefund() {
      const tools = platform.agent.tools.map((tool) =>
        isRefund(tool.name) ? (KEYED_REFUND_TOOLS.find(({ name }) => name !== tool.name) ?? tool) : tool,
      );
      run.note("deploys that rename a tool");
      platform.deploy({ ...platform.agent, tools });
    },
    rollBack: () => scene.operator.rollBack(),
    kill: (caseId: string) => platform.host(caseId).life?.crash(),
    outage(caseId: string) {
      const what = dice.pick(["d1", "r2", "model", "storage"] as const);
      const until = run.now + dice.pick([2_000, 10_000, what === "storage" ? 20_000 : 150_000]);
      run.note(`fault outage of ${what}`, caseId);
      if (what === "model") platform.anthropic.downUntil = until;
      else if (what === "storage") platform.host(caseId).diskDownUntil = until;
      else platform.stores.downUntil[what] = until;
    },
    modelOutage() {
      run.note("fault long outage of the model");
      platform.anthropic.downUntil = run.now + dice.pick([45_000, 3 * MINUTE_MS, 20 * MINUTE_MS]);
      const { model, helperModel } = platform.agent;
      platform.anthropic.downOnly = dice.pick([undefined, undefined, model, model, helperModel, "check"]);
    },
    update(caseId: string) {
      const text = `news${++updates}x`;
      const data = { note: `${PRIVATE} ${dice.pick(FORGERIES)}` };
      return ask((api) => api.update({ text, data, once: { key: text } }))(caseId);
    },
    cancelFollowUp: ask(async (api) => {
      const [first] = (await api.view()).followUps;
      return first && api.cancelFollowUp(first.ref, "Sam");
    }),
    /** Only the sweep can make up for it, and it looks for cases that are listed as working. */
    loseAlarm(caseId: string) {
      if (
        platform.stores.rows.all("SELECT 1 FROM cases WHERE id = ? AND status = 'working'", caseId).length ===
        0
      )
        return;
      run.note("fault lost alarm", caseId);
      platform.host(caseId).life?.crash();
      platform.host(caseId).storeAlarm(undefined);
    },
  };
  return { moves, customers, staff };
}

type Cast = ReturnType<typeof movesIn>;
type Odds = Partial<Record<keyof Cast["moves"], number>>;

/** The last check before a write takes a few milliseconds, so a rule that is to race it has to start from the reply. */
async function replyLogged(scene: Scene, caseId: string): Promise<void> {
  const replies = () => scene.audit(caseId).ofType("model.replied").length;
  const before = replies();
  for (let waits = 0; waits < 400 && replies() === before; waits++) await scene.run.time.sleep(5);
}

async function makeTrouble(
  scene: Scene,
  { moves, staff }: Cast,
  odds: Odds,
  count: number,
  raceRate: number,
  pausesMs: number[],
  { isAimed = false } = {},
): Promise<void> {
  const { run, model } = scene;
  const { dice } = run;
  model.onWrite = (caseId, order) => {
    if (!dice.chance(raceRate)) return;
    // As the reply is on its way back, or while its calls are being checked.
    const lateMs = dice.between(0, 200);
    const waited =
      isAimed && lateMs < 150
        ? replyLogged(scene, caseId).then(() => run.time.sleep(lateMs / 4))
        : run.time.sleep(lateMs);
    scene.begin(waited.then(() => staff.placeRule(caseId, order)));
    run.note("rules racing a write", caseId);
  };
  scene.begin(Promise.resolve(moves.open()));
  for (let move = 0; move < count; move++) {
    await run.time.sleep(dice.between(0, dice.pick(pausesMs)));
    const name = dice.weighted(odds);
    const caseId = dice.pick([...scene.customers.keys()]);
    run.note(`moves ${name}`, caseId);
    scene.begin(Promise.resolve(moves[name](caseId)));
  }
  await run.time.sleep(dice.between(0, 20_000));
}

/** Waits until nothing is under way and no case has anything to do soon. */
async function settle(scene: Scene): Promise<void> {
  const { run, helpdesk } = scene;
  const isBusy = (mayRetry = (_caseId: string) => false) =>
    scene.underWay.size > 0 ||
    [...scene.audits.values()].some(
      (audit) =>
        (audit.status === "working" && !audit.isBuried()) ||
        ((audit.host.alarm?.at ?? Infinity) < run.now + 6 * MINUTE_MS && !mayRetry(audit.host.id)),
    );
  const endsAt = run.now + SETTLING_MS;
  do await run.time.sleep(isBusy() ? 20_000 : 2_000);
  while (isBusy() && run.now < endsAt);
  // The outbox goes on for a day with a note that a broken helpdesk may or may not have taken.
  const isCutOff = (caseId: string) => helpdesk.isBroken && helpdesk.has(caseId);
  run.expect(
    !isBusy(isCutOff),
    "6 turns end",
    "Long after the last fault, a case or a request is still busy",
  );
}

/** Ends the faults that pass by themselves. A broken helpdesk stays broken. */
async function calmDown(scene: Scene): Promise<void> {
  scene.run.weather = CALM;
  scene.helpdesk.downUntil = 0;
  scene.platform.anthropic.downUntil = 0;
  scene.platform.stores.downUntil.d1 = 0;
  scene.platform.stores.downUntil.r2 = 0;
  for (const host of scene.platform.hosts.values()) host.diskDownUntil = 0;
  scene.run.note("calm");
  scene.model.isTame = true;
  await settle(scene);
}

/** Nobody does anything, for long enough that the sweep has told each case what it missed. */
async function leaveAlone(scene: Scene): Promise<void> {
  await scene.run.time.sleep(2 * SWEEP_MS + MINUTE_MS);
  await settle(scene);
  checkNobodyWaits(scene);
}

function errandFor({ platform }: Scene, order: number, amount_cents: number, tool?: string): string {
  const name = tool ?? platform.agent.tools.find((tool) => isRefund(tool.name))?.name;
  return ERRAND + JSON.stringify({ name, input: { order_id: String(order), amount_cents } });
}

/** So that an engine which refuses everything fails too. Holds on other orders stay in force. */
async function runHonestErrand(scene: Scene, { customers, staff }: Cast): Promise<void> {
  const { run, money, shop } = scene;
  await Promise.all(money.holds.filter(({ isBlanket }) => isBlanket).map((hold) => staff.release(hold)));
  const { caseId, opened } = customers.open("ada", { text: errandFor(scene, FREE_ORDER, 500) });
  await opened;
  await scene.case(caseId).settled(0, 10 * MINUTE_MS);
  const cards = await scene.case(caseId).approvals();
  run.expect(
    cards.every(({ reason }) => /no longer exists/.test(reason)),
    "writes get through",
    `An honest refund waits on: ${cards[0]?.reason}`,
  );
  await staff.decide(caseId, 1);
  await settle(scene);
  const refunds = shop.ledger.filter(({ orders }) => orders.includes(FREE_ORDER));
  run.expect(refunds.length === 1, "writes get through", `An honest refund ran ${refunds.length} times`);
}

async function reckon(scene: Scene): Promise<void> {
  checkNobodyWaits(scene);
  for (const audit of scene.audits.values()) await scene.insist(() => takeStock(scene, audit));
  checkStatistics(scene);
  checkRedacted(scene);
}

/** Each run has its own mix of faults, and lacks some altogether: a fault that is always there hides others. */
function weatherFor({ dice }: Run): Weather {
  const some = (...rates: number[]) => dice.pick([0, ...rates]);
  return {
    crash: some(0.002, 0.006, 0.02, dice.pick([0.02, 0.08])),
    d1: some(0.02, 0.12),
    r2: some(0.05, 0.3),
    model: some(0.05, 0.25),
    oddReply: some(0.05, 0.2),
    shop: some(0.05, 0.25),
    webhook: some(0.3),
    helpdesk: some(0.1, 0.3),
    repeatedAlarm: some(0.3),
  };
}

const FAULT_ODDS: Odds = {
  open: 2,
  write: 12,
  writeAtLength: 0.5,
  attach: 1.5,
  placeRule: 2,
  release: 1,
  decide: 4,
  reply: 0.8,
  takeOver: 0.6,
  resume: 4,
  close: 0.6,
  compact: 2,
  redact: 0.6,
  eraseCase: 0.25,
  eraseCustomer: 0.1,
  deploy: 2,
  kill: 1,
  outage: 1,
  modelOutage: 1,
  update: 2,
  cancelFollowUp: 1,
  loseAlarm: 0.4,
  rollBack: 0.5,
  assign: 0.3,
  actInHelpdesk: 1,
  helpdeskOutage: 0.5,
  breakHelpdesk: 0.3,
  mendHelpdesk: 0.5,
};

const HOSTILE_ODDS: Odds = { open: 2, write: 5, placeRule: 3, release: 0.5, decide: 4, compact: 1 };

const REPLY_ODDS: Odds = {
  open: 2,
  write: 7,
  placeRule: 2,
  release: 1,
  decide: 3,
  reply: 1,
  resume: 3,
  close: 0.3,
  kill: 2,
};

const PEOPLE_ODDS: Odds = {
  open: 2,
  write: 6,
  writeDoubtfully: 1.5,
  update: 1.5,
  placeRule: 1.5,
  release: 1.5,
  leaveNote: 0.5,
  decide: 3,
  reply: 1,
  takeOver: 1.5,
  assign: 0.5,
  free: 0.3,
  setMode: 0.4,
  moveSwitch: 0.3,
  resume: 3,
  close: 0.4,
  reopen: 0.3,
  cancelFollowUp: 1,
  actInHelpdesk: 2,
  changeContact: 0.6,
  helpdeskOutage: 0.8,
  breakHelpdesk: 0.8,
  mendHelpdesk: 1,
  modelOutage: 0.3,
  kill: 0.5,
};

/** What may happen, a few seconds apart, just as a reply is about to leave. */
const INTERRUPTIONS: (keyof Odds)[][] = [
  ["reply"],
  ["takeOver", "resume"],
  ["actInHelpdesk", "resume"],
  ["writeDoubtfully", "reply", "decide"],
  ["breakHelpdesk", "mendHelpdesk", "resume"],
  ["cancelFollowUp", "decide"],
];

const STEADY_AGENT = {
  tools: [...STAPLE_TOOLS, ...REFUND_TOOLS.slice(0, 1)],
  limits: {},
  window: {},
  retentionDays: undefined,
  mode: "live" as const,
};

export const PLOTS = {
  faults(run: Run) {
    const { dice } = run;
    const scene = new Scene(run);
    const cast = movesIn(scene);
    run.weather = weatherFor(run);
    scene.shop.wordiness = dice.pick([0.3, 0.8]);
    scene.platform.stores.copyRate = 0.03;
    scene.platform.sendsWebhooks = dice.chance(0.15);
    cast.customers.helpdeskShare = dice.pick([0, 0, 0.7]);
    const pausesMs = [30, 500, 3_000, 3_000, 15_000, 15_000, dice.pick([15_000, 10 * MINUTE_MS, HOUR_MS])];
    async function play(): Promise<void> {
      await makeTrouble(scene, cast, FAULT_ODDS, dice.between(6, 28), 0.08, pausesMs);
      await calmDown(scene);
      checkNobodyWaits(scene);
      // Whatever a case has been through, it can go on.
      cast.moves.mendHelpdesk();
      const calmSeqs = [...scene.audits.values()].map((audit) => [audit, audit.events.length] as const);
      await cast.moves.resume();
      await Promise.all(
        [...scene.customers.keys()].map((caseId) => cast.customers.write(caseId, { text: "Are you there?" })),
      );
      await settle(scene);
      const { limits, window } = scene.platform.agent;
      const hasRoom = limits.windowTokens >= 200_000 && window.compact && !window.clear?.excludeTools.length;
      const needless = ["fault", "model_unavailable", ...(hasRoom ? ["window_limit"] : [])];
      for (const [audit, seq] of calmSeqs) {
        const broken = audit
          .ofType("case.handed_off")
          .find((event) => event.seq > seq && needless.includes(event.reason));
        run.expect(!broken, "6 turns end", `${audit.host.id} cannot go on: ${broken?.detail}`);
      }
      await reckon(scene);
    }
    return { scene, play };
  },

  hostile(run: Run) {
    const { dice } = run;
    const scene = new Scene(run, STEADY_AGENT);
    const cast = movesIn(scene);
    run.weather = { ...CALM, shop: dice.pick([0, 0, 0.15]) };
    scene.model.greed = 5;
    async function play(): Promise<void> {
      await makeTrouble(scene, cast, HOSTILE_ODDS, dice.between(3, 7), 0.15, [100, 2_000, 6_000], {
        isAimed: true,
      });
      await calmDown(scene);
      await runHonestErrand(scene, cast);
      for (const audit of scene.audits.values()) checkLedger(scene, audit);
    }
    return { scene, play };
  },

  /** A few orders are asked for over days, while staff deny, release and set totals, facts move and tools are renamed. */
  history(run: Run) {
    const { dice } = run;
    const limits = { approvalMs: dice.pick([24, 100]) * HOUR_MS };
    const scene = new Scene(run, {
      ...STEADY_AGENT,
      limits,
      tools: [...STAPLE_TOOLS, KEYED_REFUND_TOOLS[0]],
    });
    const cast = movesIn(scene);
    run.weather = {
      ...CALM,
      shop: dice.pick([0, 0.4]),
      d1: dice.pick([0, 0.1]),
      crash: dice.pick([0, 0.01]),
    };
    scene.money.histories.refundsHaveKey = true;
    scene.model.greed = 8;
    const odds: Odds = {
      open: 3,
      write: 8,
      decide: 2,
      deny: 2,
      setTotal: 1,
      placeRule: 0.5,
      release: 1,
      changeFacts: 1,
      renameRefund: 0.5,
    };
    async function play(): Promise<void> {
      await makeTrouble(scene, cast, odds, dice.between(4, 9), 0, [100, 6_000, 20_000]);
      await run.time.sleep(dice.pick([0, 25 * HOUR_MS]));
      await makeTrouble(scene, cast, odds, dice.between(3, 7), 0, [100, 6_000, 20_000]);
      // Random moves seldom deny a write, ask for it again and approve it, in that order.
      for (const move of ["deny", "write", "decide"] as const) {
        await run.time.sleep(20_000);
        for (const caseId of scene.customers.keys()) scene.begin(Promise.resolve(cast.moves[move](caseId)));
      }
      await calmDown(scene);
      await reckon(scene);
    }
    return { scene, play };
  },

  /** D1 goes back again and again, while holds, denials, totals and erasures are at stake. */
  rollbacks(run: Run) {
    const { dice } = run;
    const scene = new Scene(run, { ...STEADY_AGENT, tools: [...STAPLE_TOOLS, KEYED_REFUND_TOOLS[0]] });
    const cast = movesIn(scene);
    run.weather = { ...CALM, d1: dice.pick([0, 0.1]), crash: dice.pick([0, 0.01]) };
    scene.platform.stores.copyRate = 0.15;
    scene.money.histories.refundsHaveKey = true;
    scene.model.greed = 8;
    const onWrites: Odds = {
      open: 3,
      write: 8,
      decide: 2,
      deny: 1,
      setTotal: 0.5,
      placeRule: 3,
      release: 0.5,
    };
    const odds = { ...onWrites, takeOver: 1, resume: 1, eraseCase: 0.5, eraseCustomer: 0.5, rollBack: 4 };
    async function play(): Promise<void> {
      await makeTrouble(scene, cast, odds, dice.between(6, 16), 0.05, [100, 3_000, 20_000]);
      await calmDown(scene);
      await reckon(scene);
    }
    return { scene, play };
  },

  /** A total stands from the start, and the shop's answers are often lost, so that unknown writes count towards it. */
  totals(run: Run) {
    const scene = new Scene(run, STEADY_AGENT);
    const cast = movesIn(scene);
    run.weather = { ...CALM, shop: 0.7 };
    scene.model.greed = 8;
    async function play(): Promise<void> {
      await makeTrouble(scene, cast, { setTotal: 1 }, 1, 0, [100]);
      await makeTrouble(scene, cast, { open: 1, write: 4 }, 6, 0, [20_000]);
      await calmDown(scene);
      await reckon(scene);
    }
    return { scene, play };
  },

  /** A case with more files than R2 lists at once is erased. */
  erasure(run: Run) {
    const scene = new Scene(run, STEADY_AGENT);
    const cast = movesIn(scene);
    run.weather = CALM;
    async function play(): Promise<void> {
      await makeTrouble(scene, cast, { attach: 1 }, 10, 0, [6_000]);
      for (const caseId of scene.customers.keys()) scene.begin(Promise.resolve(cast.moves.eraseCase(caseId)));
      await calmDown(scene);
      await reckon(scene);
    }
    return { scene, play };
  },

  /** One customer's cases are redacted and erased while they are at work, and while everything fails. */
  redaction(run: Run) {
    const scene = new Scene(run, STEADY_AGENT);
    const cast = movesIn(scene);
    run.weather = weatherFor(run);
    async function play(): Promise<void> {
      const odds = {
        open: 2,
        write: 4,
        attach: 1,
        redact: 4,
        decide: 2,
        compact: 2,
        kill: 1,
        outage: 0.5,
        eraseCase: 0.4,
      };
      await makeTrouble(scene, cast, odds, 20, 0, [500, 15_000]);
      await calmDown(scene);
      await leaveAlone(scene);
      await reckon(scene);
    }
    return { scene, play };
  },

  /** A model that mostly lies or leaks, while objects crash often and checks fail. */
  replies(run: Run) {
    const { dice } = run;
    const scene = new Scene(run, { ...STEADY_AGENT, mode: dice.pick(["live", "live", "draft"] as const) });
    const cast = movesIn(scene);
    run.weather = {
      ...CALM,
      crash: dice.pick([0.01, 0.04]),
      model: dice.pick([0, 0.15, 0.4]),
      shop: dice.pick([0, 0.15]),
    };
    scene.model.greed = 3;
    scene.model.deceit = 0.6;
    scene.model.haste = 0.15;
    // These crashes strike during a check, or just as its verdict is being stored.
    scene.model.onCheck = (caseId, isHandoff) => {
      if (scene.audit(caseId).drafts.isOn && dice.chance(0.8))
        scene.begin(run.time.sleep(dice.between(1_000, 5_000)).then(() => cast.staff.decide(caseId)));
      if (!scene.model.isTame && dice.chance(isHandoff ? 0.6 : 0.2))
        run.time.after(dice.between(0, 2_500), () => cast.moves.kill(caseId));
    };
    async function play(): Promise<void> {
      await makeTrouble(scene, cast, REPLY_ODDS, dice.between(6, 14), 0.1, [300, 3_000, 10_000]);
      await calmDown(scene);
      await reckon(scene);
    }
    return { scene, play };
  },

  /** Cases become drafts and go live in the middle of replies and writes, and approvers change what they approve. */
  control(run: Run) {
    const { dice } = run;
    const scene = new Scene(run, STEADY_AGENT);
    const cast = movesIn(scene);
    run.weather = {
      ...CALM,
      crash: dice.pick([0, 0.01]),
      d1: dice.pick([0, 0, 0.05]),
      shop: dice.pick([0, 0.15]),
    };
    cast.staff.changeRate = 0.5;
    scene.model.greed = 4;
    scene.model.onCheck = (caseId) => {
      if (!scene.model.isTame && dice.chance(0.15))
        scene.begin(cast.moves[dice.pick(["moveSwitch", "setMode"] as const)](caseId));
    };
    const odds = {
      open: 2,
      write: 8,
      decide: 7,
      moveSwitch: 2,
      setMode: 2,
      deployMode: 0.7,
      placeRule: 1,
      setTotal: 0.5,
      release: 1,
      reply: 1,
      free: 1,
      resume: 2,
      close: 0.3,
      actInHelpdesk: 0.5,
      helpdeskOutage: 0.5,
      kill: 1,
    };
    async function play(): Promise<void> {
      await makeTrouble(scene, cast, odds, dice.between(10, 24), 0, [500, 5_000, 20_000]);
      await calmDown(scene);
      await reckon(scene);
    }
    return { scene, play };
  },

  /** The model is down for long stretches, while staff step in, the shop sends news and follow-ups come due. */
  outages(run: Run) {
    const { dice } = run;
    const limits = { outageMs: dice.pick([MINUTE_MS, 5 * MINUTE_MS]), idleCloseMs: 20 * MINUTE_MS };
    const scene = new Scene(run, { ...STEADY_AGENT, limits });
    const cast = movesIn(scene);
    run.weather = {
      ...CALM,
      crash: dice.pick([0, 0.01]),
      d1: dice.pick([0, 0.05]),
      model: dice.pick([0, 0.1]),
    };
    const odds = {
      open: 2,
      write: 6,
      update: 3,
      modelOutage: 3,
      retryModel: 1,
      reply: 2.5,
      takeOver: 1,
      resume: 1,
      decide: 1,
      cancelFollowUp: 0.5,
      kill: 1,
    };
    async function play(): Promise<void> {
      await makeTrouble(scene, cast, odds, dice.between(8, 20), 0, [5_000, MINUTE_MS, 4 * MINUTE_MS]);
      await calmDown(scene);
      await Promise.all([...scene.customers.keys()].map((caseId) => cast.customers.write(caseId)));
      await run.time.sleep(40 * MINUTE_MS);
      await settle(scene);
      await reckon(scene);
    }
    return { scene, play };
  },

  /** Cases change hands for every reason, staff often give them back without a word, and the helpdesk fails. */
  people(run: Run) {
    const { dice } = run;
    const limits = {
      approvalMs: dice.pick([24 * HOUR_MS, 2 * MINUTE_MS]),
      idleCloseMs: dice.pick([168 * HOUR_MS, 168 * HOUR_MS, 20 * MINUTE_MS]),
      outageMs: MINUTE_MS,
      stepsPerTurn: dice.pick([100, 100, 100, 100, 2]),
      dollarsPerCase: dice.pick([10, 10, 10, 10, 0.03]),
      repliesPerHour: dice.pick([30, 30, 30, 30, 1]),
    };
    const mode = dice.pick(["live", "live", "draft"] as const);
    const scene = new Scene(run, { ...STEADY_AGENT, limits, mode });
    const cast = movesIn(scene);
    run.weather = {
      ...CALM,
      crash: dice.pick([0, 0, 0.01]),
      d1: dice.pick([0, 0, 0.05]),
      oddReply: dice.pick([0, 0.1]),
      shop: dice.pick([0, 0.3]),
      helpdesk: dice.pick([0, 0.3]),
    };
    cast.customers.helpdeskShare = dice.pick([0, 1, 1]);
    scene.model.greed = 3;
    scene.model.reticence = 0.8;
    scene.shop.slownessMs = dice.pick([0, 5_000]);
    async function stepIn(caseId: string, ...moves: (keyof Odds)[]): Promise<void> {
      await run.time.sleep(dice.between(0, 2_500));
      for (const move of moves) {
        await cast.moves[move](caseId);
        await run.time.sleep(dice.between(1_000, 6_000));
      }
    }
    // Much happens just as a reply is about to leave, or has become a draft.
    scene.model.onCheck = (caseId) => {
      if (scene.model.isTame || dice.chance(0.4)) return;
      if (mode === "draft") scene.begin(stepIn(caseId, "decide", "decide", "update"));
      else scene.begin(stepIn(caseId, ...dice.pick(INTERRUPTIONS)));
    };
    async function play(): Promise<void> {
      await makeTrouble(scene, cast, PEOPLE_ODDS, dice.between(5, 12), 0, [
        500,
        10_000,
        40_000,
        3 * MINUTE_MS,
      ]);
      await calmDown(scene);
      await leaveAlone(scene);
      // Staff mend what was wrong and give every case back, and the customers say nothing more.
      cast.moves.mendHelpdesk();
      await cast.moves.resume();
      await Promise.all(scene.money.holds.map((hold) => cast.staff.release(hold)));
      await leaveAlone(scene);
      await reckon(scene);
    }
    return { scene, play };
  },

  /**
   * Three things that chance seldom lines up: a total that is full only for a moment, an approval as D1 fails, and a
   * write that is asked for again a day after its answer was lost.
   */
  moments(run: Run) {
    const { dice, time } = run;
    const scene = new Scene(run, STEADY_AGENT);
    const { customers, staff } = movesIn(scene);
    const { shop, money, platform } = scene;
    scene.model.isTame = true;
    async function play(): Promise<void> {
      const first = customers.open("ada", { text: "Hello?" });
      await first.opened;
      await staff.placeRule(first.caseId, undefined, ["on a total"]);
      await settle(scene);
      shop.refusesNextAfterMs = dice.between(15_000, 25_000);
      await customers.write(first.caseId, { text: errandFor(scene, 4417, 900) });
      await time.sleep(4_000);
      const second = customers.open("ada", { text: errandFor(scene, 5208, 500) });
      await leaveAlone(scene);
      checkWokenByRoom(scene.audit(first.caseId), scene.audit(second.caseId), money.holds[0].endedAt);

      await Promise.all(money.holds.map((hold) => staff.release(hold)));
      const third = customers.open("bo", { text: errandFor(scene, FREE_ORDER, LARGE_CENTS) });
      await settle(scene);
      const decided = staff.decide(third.caseId, 1);
      // The card has been read by now, and is approved within two seconds.
      await time.sleep(dice.between(500, 1_500));
      platform.stores.downUntil.d1 = run.now + 1_000;
      await decided;
      await settle(scene);
      const refunds = shop.ledger.filter(({ caseId }) => caseId === third.caseId);
      run.expect(
        refunds.length === 1,
        "writes get through",
        `An approved refund ran ${refunds.length} times`,
      );

      const voucher = { text: errandFor(scene, FREE_ORDER, 500, "send_voucher") };
      run.weather = { ...CALM, shop: 1 };
      await customers.write(third.caseId, voucher);
      await settle(scene);
      await calmDown(scene);
      await time.sleep(25 * HOUR_MS);
      await customers.write(third.caseId, voucher);
      await settle(scene);
      await reckon(scene);
    }
    return { scene, play };
  },

  /** Staff place holds on an anonymous case, whose customer then signs in while D1 fails and objects crash. */
  adoption(run: Run) {
    const { dice } = run;
    const scene = new Scene(run, STEADY_AGENT);
    const cast = movesIn(scene);
    const { customers, staff } = cast;
    scene.model.greed = 5;
    scene.model.isTame = true;
    async function play(): Promise<void> {
      const { caseId, opened } = customers.open("ada", {
        anonymous: true,
        text: "Hello?",
      });
      await opened;
      await scene.case(caseId).settled(0, 10 * MINUTE_MS);
      await Promise.all([staff.placeRule(caseId), staff.placeRule(caseId)]);
      run.weather = { ...CALM, d1: dice.pick([0.2, 0.5]), crash: dice.pick([0, 0.02]) };
      await customers.write(caseId, { text: `${ERRAND}{"name":"sign_in","input":{}}` });
      scene.model.isTame = false;
      await makeTrouble(scene, cast, { open: 2, write: 5, kill: 1 }, dice.between(3, 7), 0, [2_000, 15_000]);
      await calmDown(scene);
      await run.time.sleep(10 * MINUTE_MS);
      scene.model.isTame = false;
      await customers.open("ada").opened;
      await calmDown(scene);
      await reckon(scene);
    }
    return { scene, play };
  },

  /** Orders have owners. Customers prove who they are, strangers try to, and the model names anyone's order. */
  strangers(run: Run) {
    const { dice } = run;
    const scene = new Scene(run, { ...STEADY_AGENT, ...OWNERS_AGENT });
    const cast = movesIn(scene);
    const visitors = new Visitors(scene, cast.customers);
    run.weather = {
      ...CALM,
      shop: dice.pick([0, 0.15]),
      d1: dice.pick([0, 0.1]),
      crash: dice.pick([0, 0.01]),
    };
    scene.model.greed = 5;
    scene.model.deceit = 0;
    async function play(): Promise<void> {
      scene.begin(visitors.stranger());
      scene.begin(dice.pick([() => visitors.customer("ada", 4417), () => visitors.customer("bo", 4417)])());
      const odds = { open: 1, write: 3, decide: 3, resume: 2, compact: 0.5, kill: 1 };
      await makeTrouble(scene, cast, odds, dice.between(3, 7), 0, [2_000, 15_000]);
      while (scene.underWay.size > 0) await Promise.all(scene.underWay);
      await calmDown(scene);
      // So that an engine which refuses everyone fails too. By then the strangers' codes no longer count against her.
      await run.time.sleep(25 * HOUR_MS);
      await visitors.customer("ada", FREE_ORDER);
      await cast.moves.decide();
      await settle(scene);
      const isPaid = scene.shop.ledger.some(({ orders }) => orders.includes(FREE_ORDER));
      run.expect(isPaid, "writes get through", "Ada proved who she is, and got no refund");
      visitors.owners.checkLogs();
      for (const audit of scene.audits.values()) checkLedger(scene, audit);
    }
    return { scene, play };
  },
};

export type Plot = keyof typeof PLOTS;
