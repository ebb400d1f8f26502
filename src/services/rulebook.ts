import { caseById } from "../case/api.ts";
import { tellWaitingCases } from "../case/writes/holds.ts";
import type { Env } from "../core/env.ts";
import { isRejection, Rejection } from "../core/errors.ts";
import { MAX_RULE_CHARS } from "../core/limits.ts";
import { report, traceOf } from "../core/report.ts";
import type { Guard, Proposal, Rule, RuleScope, Until } from "../core/rule.ts";
import { isMereNote } from "../core/rule.ts";
import { clip, messageOf } from "../core/text.ts";
import { within } from "../core/within.ts";
import { redact } from "../define/redact.ts";
import type { Runtime } from "../define/runtime.ts";
import type { Tool } from "../define/tool.ts";
import type { Usage } from "../log/content.ts";
import type { Model } from "../model/client.ts";
import { ModelFailure } from "../model/client.ts";
import { modelOf } from "../model/connection.ts";
import { type Answered, askHelper } from "../model/helper.ts";
import { observed } from "../model/observed.ts";
import { checkGuard, checkUntil } from "../rules/checks.ts";
import { covered, unreached, writesAmong } from "../rules/fields.ts";
import { guardsOf } from "../rules/judge.ts";
import { proposalRequest, readProposal } from "../rules/proposal.ts";
import { casesHeldBy } from "../store/claims.ts";
import { type Database, sureDatabase } from "../store/database.ts";
import { deleteRule } from "../store/erasure.ts";
import {
  changeRule,
  findRule,
  historyOf,
  insertRule,
  listRules,
  type RuleChange,
  type RuleFilter,
} from "../store/rules.ts";
import { loadToolbox } from "../tools/toolbox.ts";
import { checkRoom } from "./rule-room.ts";

/** `waitUntil` lasts thirty seconds. */
const PROPOSAL_MS = 25_000;
const MAX_WAITING_CASES = 50;

export interface NewRule {
  /** Placing the same id again returns the stored rule. */
  id?: string;
  text: string;
  tellCustomer?: string | null;
  author: string;
  scope?: RuleScope;
  caseId?: string;
  customerId?: string;
  /** Undefined is a rule in plain words, and null is guidance only. */
  guard?: Guard | null;
  until?: Until;
  expiresAt?: number;
  isNote?: boolean;
}

export interface RuleEdit {
  confirm?: true;
  text?: string;
  tellCustomer?: string | null;
  guard?: Guard | null;
  until?: Until | null;
  expiresAt?: number | null;
  /** The version that the editor was looking at. */
  version?: number;
}

/** What staff can do with rules. They live in D1, outside any one case. */
export class Rulebook {
  readonly #runtime: Runtime;
  readonly #env: Env;
  readonly #model: Model | undefined;

  constructor(runtime: Runtime, env: Env, model?: Model) {
    this.#runtime = runtime;
    this.#env = env;
    this.#model = model;
  }

  async place(given: NewRule): Promise<Rule> {
    const {
      id = `rule_${crypto.randomUUID()}`,
      scope = "customer",
      caseId = null,
      guard,
      until = null,
      expiresAt = null,
    } = given;
    const earlier = given.id === undefined ? undefined : await findRule(this.#db, id);
    if (earlier) {
      // The first try may have stored it, and failed before its case was told.
      await this.#tell(earlier);
      return earlier;
    }
    const owner = caseId === null ? given.customerId : (await caseById(this.#env, caseId).view()).customerId;
    if (scope === "case" && caseId === null)
      throw new Rejection(422, "A rule for one case needs its caseId.", "caseId");
    if (scope === "customer" && caseId === null && !owner)
      throw new Rejection(422, 'Give a customerId, or scope "all" for the whole shop.', "customerId");
    const rule: Rule = {
      id,
      version: 1,
      text: await this.#redacted(given.text),
      tellCustomer: given.tellCustomer ? await this.#redacted(given.tellCustomer) : null,
      author: given.author,
      scope,
      caseId,
      // A shop-wide rule is nobody's, and outlives the customer through whose case it came.
      customerId: scope === "all" ? null : (owner ?? null),
      guard: guard ?? null,
      proposal: guard === undefined ? { state: "pending" } : null,
      until,
      createdAt: this.#now,
      expiresAt,
      releasedAt: null,
      isNote: given.isNote ?? false,
    };
    await this.#check(rule, rule);
    await insertRule(this.#db, rule);
    if ((await this.#tell(rule)) === "erased") {
      // The case, and perhaps its customer, went while the rule was on its way.
      await deleteRule(this.#db, id);
      throw new Rejection(410, "This case was erased.");
    }
    return (await findRule(this.#db, id)) ?? rule;
  }

  /** Never throws. Whatever goes wrong, the rule stays in plain words and every write still needs approval. */
  async propose(id: string): Promise<void> {
    try {
      const rule = await findRule(this.#db, id);
      if (rule?.proposal?.state !== "pending") return;
      const { answer: proposal, model } = await this.#askModel(rule).catch(
        (error: unknown): Answered<Proposal> => ({
          answer: { state: "failed", reason: clip(messageOf(error), 300) },
          model: this.#runtime.agent().helperModel,
        }),
      );
      const changed = await changeRule(this.#db, rule, {
        action: "proposed",
        by: model,
        at: this.#now,
        change: { proposal },
      });
      if (changed) await this.#tell(changed);
    } catch (error) {
      report("warn", "proposal.unstored", { ruleId: id, ...traceOf(error) });
    }
  }

  async edit(id: string, edit: RuleEdit, by: string): Promise<Rule> {
    const rule = await this.#find(id);
    const { confirm, version = rule.version, ...fields } = edit;
    let change: Partial<Rule> = Object.fromEntries(
      Object.entries(fields).filter(([, value]) => value !== undefined),
    );
    if (change.text) change.text = await this.#redacted(change.text);
    if (change.tellCustomer) change.tellCustomer = await this.#redacted(change.tellCustomer);
    const reworded = change.text !== undefined && change.text !== rule.text;
    // The model and the cards say whose words these are. The history keeps who placed the rule.
    if (reworded) change.author = by;
    if (rule.releasedAt !== null) throw new Rejection(409, "This rule was released. Place a new one.");
    if (version !== rule.version)
      throw new Rejection(409, "Someone has edited this rule since. Read it again.", "version");

    if (edit.guard !== undefined) change.proposal = null;
    else if (confirm && reworded)
      throw new Rejection(
        422,
        "No guard has been proposed for these words yet. Save them first, or send the guard that fits them.",
        "confirm",
      );
    // Confirming that it restricts nothing leaves a rule as guidance. A private note was never one.
    else if (confirm && isMereNote(rule)) return this.#end(rule, "dismissed", by);
    else if (confirm && rule.proposal) change = { ...confirmed(rule, rule.proposal), ...change };
    // New words may hold what the old guard does not, so they start again as plain words. That guard holds meanwhile.
    else if (reworded && (rule.guard || rule.proposal))
      change = { proposal: { state: "pending" }, until: null, ...change };
    if (Object.keys(change).length === 0) return rule;

    await this.#check({ ...rule, ...change }, change);
    return this.#change(rule, {
      action: confirm ? "confirmed" : "edited",
      by,
      at: this.#now,
      change: { ...change, version: version + 1 },
    });
  }

  async release(id: string, by: string, version?: number): Promise<Rule> {
    const rule = await this.#find(id);
    if (rule.releasedAt !== null) return rule;
    if (version !== undefined && version !== rule.version)
      throw new Rejection(409, "Someone has edited this rule since. Read it again.", "version");
    return this.#end(rule, "released", by);
  }

  /** Says of many private notes at once that they are not rules. It passes over any that may restrict something. */
  async dismiss(ids: string[], by: string): Promise<string[]> {
    const dismissed: string[] = [];
    for (const id of ids) {
      const rule = await findRule(this.#db, id);
      if (rule?.proposal?.state !== "none" || rule.guard) continue;
      if (rule.releasedAt === null) await this.#end(rule, "dismissed", by);
      dismissed.push(id);
    }
    return dismissed;
  }

  async get(id: string): Promise<{ rule: Rule; history: RuleChange[] }> {
    return { rule: await this.#find(id), history: await historyOf(this.#db, id) };
  }

  async list({ caseId, ...filter }: Omit<RuleFilter, "party"> & { caseId?: string }): Promise<Rule[]> {
    const party =
      caseId === undefined
        ? undefined
        : { caseId, customerId: (await caseById(this.#env, caseId).view()).customerId ?? undefined };
    return listRules(this.#db, { ...filter, party }, this.#now);
  }

  /** The write tools that a rule covers, and those that a guard on "*" cannot reach. */
  async reach(rule: Rule): Promise<{ tools: string[]; unreached: string[] }> {
    const guards = guardsOf(rule);
    const holdsAll = rule.proposal !== null && rule.proposal.state !== "proposed";
    const tools = guards.length > 0 || holdsAll ? await this.#tools() : [];
    const names = (found: Tool[]): string[] => [...new Set(found)].map(({ name }) => name);
    const reached = holdsAll ? writesAmong(tools) : guards.flatMap((guard) => covered(guard, tools));
    const missed = guards
      .flatMap((guard) => unreached(guard, tools))
      .filter((tool) => !reached.includes(tool));
    return { tools: names(reached), unreached: names(missed) };
  }

  /** For each of the rules, the first cases in which it holds a write. */
  waitingCases(rules: Rule[]): Promise<Map<string, string[]>> {
    return casesHeldBy(
      this.#db,
      rules.map(({ id }) => id),
      MAX_WAITING_CASES,
    );
  }

  get #db(): Database {
    return sureDatabase(this.#env);
  }

  get #now(): number {
    return this.#runtime.clock.now();
  }

  #redacted(text: string): Promise<string> {
    return redact(this.#runtime.agent(), text.toWellFormed());
  }

  async #tools(): Promise<Tool[]> {
    return (await loadToolbox(this.#runtime.agent(), this.#env, this.#runtime.clock)).tools;
  }

  async #find(id: string): Promise<Rule> {
    const rule = await findRule(this.#db, id);
    if (!rule) throw new Rejection(404, "There is no such rule.");
    return rule;
  }

  async #check(rule: Rule, set: Partial<Rule>): Promise<void> {
    if (!/\S/.test(rule.text) || rule.text.length > MAX_RULE_CHARS)
      throw new Rejection(422, `A rule takes 1 to ${MAX_RULE_CHARS} characters.`, "text");
    if ((set.expiresAt ?? Number.POSITIVE_INFINITY) <= this.#now)
      throw new Rejection(422, "That time has passed, so the rule would hold nothing.", "expiresAt");
    if (set.text !== undefined || set.tellCustomer)
      await checkRoom(this.#db, this.#runtime.agent(), rule, this.#now);
    if (set.guard) checkGuard(set.guard, await this.#tools());
    if (rule.until && (set.until || set.guard !== undefined))
      checkUntil(rule.until, rule, await this.#tools());
  }

  async #change(rule: Rule, change: RuleChange): Promise<Rule> {
    const changed = await changeRule(this.#db, rule, change);
    if (!changed) throw new Rejection(409, "This rule changed just now. Read it again.", "version");
    await Promise.all([
      this.#tell(changed),
      tellWaitingCases(this.#env, [rule.id], rule.caseId ?? undefined),
    ]);
    return changed;
  }

  #end(rule: Rule, action: "released" | "dismissed", by: string): Promise<Rule> {
    return this.#change(rule, { action, by, at: this.#now, change: { releasedAt: this.#now } });
  }

  /** The rule is stored and in force either way. Telling its case only closes the gap of a read in flight. */
  async #tell({ caseId }: Rule): Promise<"erased" | undefined> {
    try {
      if (caseId !== null) await caseById(this.#env, caseId).rulesChanged();
    } catch (error) {
      if (isRejection(error) && error.status === 410) return "erased";
      report("warn", "rule.untold", { caseId: caseId ?? undefined, ...traceOf(error) });
    }
    return undefined;
  }

  async #askModel({ text, caseId, scope }: Rule): Promise<Answered<Proposal>> {
    const tools = await this.#tools();
    const { model, helperModel } = this.#runtime.agent();
    const { clock } = this.#runtime;
    const result = await within(clock, PROPOSAL_MS, new AbortController().signal, (signal) =>
      askHelper(
        {
          requestTo: (name) => proposalRequest(text, tools, name),
          read: (json) => readProposal(json, tools, scope),
        },
        {
          send: this.#model ?? observed(modelOf(this.#runtime.agent, this.#env), this.#runtime),
          clock,
          call: { kind: "rule", caseId: caseId ?? undefined, signal },
          helper: { model: helperModel, withinMs: PROPOSAL_MS / 2 },
          main: { model, withinMs: PROPOSAL_MS },
          onSpent: (usage) => this.#charge(caseId, usage),
        },
      ),
    );
    if (result instanceof ModelFailure) throw result;
    return result;
  }

  /** Never throws. A customer's hold outlives an erased case, and still needs its guard. */
  async #charge(caseId: string | null, usage: Usage): Promise<void> {
    if (caseId === null) return;
    await caseById(this.#env, caseId)
      .charge("rule", usage)
      .catch((error: unknown) => report("warn", "rule.uncharged", { caseId, ...traceOf(error) }));
  }
}

/** What confirming a proposal sets. Whatever a person has given comes before what the model proposed. */
function confirmed({ until, tellCustomer }: Rule, proposal: Proposal): Partial<Rule> {
  if (proposal.state !== "proposed" && proposal.state !== "none")
    throw new Rejection(409, "There is no proposed guard to confirm. Give a guard.", "confirm");
  const enforced =
    proposal.state === "proposed"
      ? { guard: proposal.guard, until: until ?? proposal.until ?? null }
      : { guard: null, until: null };
  return { ...enforced, tellCustomer: tellCustomer ?? proposal.tellCustomer ?? null, proposal: null };
}

export function rulebook(runtime: Runtime, env: Env): Rulebook {
  return new Rulebook(runtime, env);
}
