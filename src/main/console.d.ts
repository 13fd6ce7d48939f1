// The types of the console's modules, for editors and `tsc -p src/main/jsconfig.json`. Nothing is built from them.

interface RawJSON { readonly rawJSON: string }
interface JSON {
  rawJSON(text: string): RawJSON;
  isRawJSON(value: unknown): value is RawJSON;
}

type Child = Node | string | number | false | null | undefined | Child[];
type Tone = 'good' | 'warn' | 'bad' | 'info' | 'plain';
type State = Record<string, string | undefined>;
type Arguments = Record<string, string | number | null | undefined>;
interface Span { from: bigint; to: bigint }

// The answers of the routes, as far as the console reads them.

type Value = string | number | boolean | null | RawJSON | Value[] | { [name: string]: Value };
type Row = Record<string, Value>;
interface Caveat { code: string; detail: string }
interface Caller { name: string; roles: string[] }
interface Coordinates { topic: string; partition: Value; offset: Value }

interface Project {
  batch: number;
  stored_time: string;
  as_of: string;
  receipt: string;
  tables: { table: string; source: string }[];
  views: View[];
}
interface View { view: string; table: string; entity: string[]; request: string[]; counted_tables: string[]; features: Feature[] }
interface Feature {
  feature: string;
  type: string;
  aggregate: string;
  over: string;
  window: string | null;
  grouped: boolean;
  request: string[];
  lists_windows: boolean;
  zone: string;
  definition: Record<string, string>;
}
interface Held { batch: number; time: string; stored_time: string; as_of: string | null; effective_at?: string }
interface Values { entity: string; values: Row; caveats: Caveat[]; as_of: string; watermark: string | null; receipt: string }

interface Change {
  table: string;
  key: string | null;
  op: 'c' | 'u' | 'd' | 'r' | 't';
  origin: string;
  transaction: string | null;
  position: string | null;
  event_time: string;
  ingestion_time: string;
  stored_time: string;
  batch: number;
  kafka: Coordinates | null;
  contract_version: string;
}
interface FullChange extends Change { before: Row | null; after: Row | null; unavailable: string[]; unavailable_before: string[] }
interface Cause extends Change { cause?: string; lookups?: Record<string, Change | null>; looked_up?: Record<string, Row> }
interface Step { at: string; old_value: Value; new_value: Value; causes: Cause[]; cause_count: number }
interface Lineage { value: Value; timeline: Step[]; earlier: string | null; inputs?: Input[]; periods?: Period[]; unmatched?: Cause[]; unmatched_count?: number; caveats: Caveat[] }
interface Period { from: string; until: string; value: Value; samples?: number }
interface Input { name: string; value: Value; view?: string; entity?: string | null; feature?: string; request?: State; exclude?: State }
interface Effect { view: string; entity: string; feature: string; at: string; old_value: Value; new_value: Value }
interface Transaction {
  changes: FullChange[];
  features: Effect[];
  failed_features: { view: string; feature: string; detail: string }[];
  unlisted_views: string[];
  caveats?: Caveat[];
  next: string | null;
}

interface WindowEntry {
  revision: number | null;
  value?: Value;
  value_if_revised?: Value;
  failure?: string;
  stored_time: string;
  causes: Cause[];
  cause_count: number;
}
interface LateChange extends WindowEntry { entity: string; start: string }
interface RevisedWindows { features: { view: string; feature: string; late_changes: LateChange[] }[]; complete: boolean; caveats?: Caveat[] }
interface ClosedWindow { start: string; end: string; revision: number; revisions: WindowEntry[]; late_changes: WindowEntry[] }

interface Status {
  sources: SourceStatus[];
  now: string;
  indexes: IndexStatus[];
  halted: boolean;
  building: boolean;
  quarantined: number;
  kafka_gaps: { topic: string; partition: number; stored_offset: Value; resumed_from: Value; noticed: string; topic_recreated: boolean }[];
}
interface IndexStatus {
  index: string;
  table: string;
  text: string[];
  filters: string[];
  building: boolean;
  lag_seconds: Value;
  vectors: { model: string; answering: string | null; waiting: number; problem: string | null } | null;
}
interface TablePoll extends Record<'last_pass' | 'failure' | 'failing_since' | 'hanging_since', string | null> { table: string; warnings: string[] }
interface SourceStatus {
  source: string;
  newest_commit: string | null;
  watermark: string | null;
  holding: string | null;
  stale: boolean;
  caveats: Caveat[];
  reconciliation: Run | null;
  dry_run: Run | null;
  polling: { tables: TablePoll[] } | null;
  capture: { state: string; problem: string | null; retained_bytes: number | null } | null;
  tables: TableStatus[];
}
interface TableStatus {
  table: string;
  contract_version: string;
  broken: boolean;
  watermark: string | null;
  holding: string | null;
  quarantined: Record<string, number>;
  undeclared_columns: string[];
  caveats: Caveat[];
}
type GapName = 'event_to_ingestion' | 'ingestion_to_stored' | 'event_to_stored';
interface Bucket extends Record<GapName, { median_us: number; max_us: number } | null> { start: string; end: string; changes: number }
interface Traffic { start: string; end: string; estimated: boolean; changes: number; buckets: Bucket[] }

interface QuarantineCount { cause: string; table: string | null; waiting: number }
interface QuarantineEntry {
  id: number;
  table: string | null;
  key: string | null;
  cause: string;
  detail: string;
  event_time: string | null;
  stored_time: string | null;
  transaction: string | null;
  kafka: Coordinates | null;
  decision: string | null;
  reason: string | null;
  decided_by: string | null;
  decided_time: string | null;
}
interface QuarantinedRecord extends Record<'key' | 'key_base64' | 'value' | 'value_base64', string | null> { headers: Value }

type RunTotals = Record<'row_differences' | 'feature_differences' | 'derived_faults' | 'repaired_rows', number>;
type RunCounts = RunTotals & Record<'source_rows' | 'stream_rows' | 'values_compared' | 'held_rows' | 'archived_rows', number>;
interface Run extends RunTotals {
  id: number;
  source: string;
  state: string;
  scheduled: boolean;
  dry_run: boolean;
  forced: boolean;
  started: string;
  ended: string | null;
  phase: string;
  done: number;
  snapshot_time: string | null;
  problem: string | null;
  tables: Record<string, RunCounts>;
  not_checked: { what: string; reason: string }[];
}
type Difference = { erased?: true } & (
  | { kind: 'row'; table: string; key: string | null; fault: string; refusal?: string; stream_value: Row | null; batch_value: Row | null; unavailable?: string[]; action: string }
  | { kind: 'feature'; view: string; entity: string | null; feature: string; stream_value: Value; batch_value: Value; fault: string; rows: string[]; tolerated: boolean }
  | { kind: 'deltas'; view: string; entity?: string; feature?: string; action: string }
);

interface Erasure extends Record<'subject' | 'table' | 'ended', string | null>, Record<'state' | 'reason' | 'caller' | 'requested', string> {
  id: number;
  columns: string[] | null;
  hold: number | null;
  records: Record<string, number>;
}
interface ErasureOutlook extends Pick<Erasure, 'id' | 'hold' | 'records'> {
  rows: { table: string; key: string; records: number; columns: string[] | null }[];
  features: string[];
}
interface Hold extends Record<'subject' | 'key' | 'table' | 'lifted' | 'lifted_by', string | null>, Record<'reason' | 'caller' | 'placed', string> { id: number }

interface ServedRead { view: string; entity: string; values: Record<string, Value>; request?: Record<string, string>; exclude?: Record<string, string>; caveats: Caveat[] }
interface ValueDifference { read: number; view: string; feature: string; served: Value; now: Value; cause: 'late_change' | 'repair' | 'redefined' | 'removed' | 'dated_later' }
interface ListedDecision extends Record<'id' | 'recorded' | 'as_of' | 'receipt', string>, Record<'model' | 'erased', string | null> {
  caller: { name: string };
  request: { feature_sets: string[] } | null;
  result: Value;
  differences?: ValueDifference[];
  problem?: string | null;
}
interface Decision extends ListedDecision, Record<'served' | 'now', { results: ServedRead[]; effective_at?: string } | null> {
  changed: boolean;
  verified: boolean;
  differences: ValueDifference[];
  caveats?: Caveat[];
}
interface DecisionPage { decisions: ListedDecision[]; unchecked: number; next: string | null; caveats?: Caveat[] }

interface Hit { key: string; values: Row; snippet: string; highlights: [number, number][]; change: Change; superseded: boolean }
