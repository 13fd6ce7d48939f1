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
interface View { view: string; table: string; entity: string[]; request: string[]; features: Feature[] }
interface Feature {
  feature: string;
  type: string;
  aggregate: string;
  over: string;
  window: string | null;
  grouped: boolean;
  request: string[];
  lists_windows: boolean;
}
interface Held { batch: number; stored_time: string; as_of: string | null }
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
interface FullChange extends Change { before: Row | null; after: Row | null; unavailable?: string[] }
interface Cause extends Change { cause?: string }
interface Step { at: string; old_value: Value; new_value: Value; causes: Cause[]; cause_count: number }
interface Lineage { value: Value; timeline: Step[]; earlier: string | null; inputs?: Input[] }
interface Input { name: string; value: Value; view?: string; entity?: string | null; feature?: string }
interface Effect { view: string; entity: string; feature: string; at: string; old_value: Value; new_value: Value }
interface Transaction {
  changes: FullChange[];
  features: Effect[];
  failed_features: { view: string; feature: string; detail: string }[];
  unlisted_views: string[];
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
interface ClosedWindow { start: string; end: string; revision: number; revisions: WindowEntry[]; late_changes: WindowEntry[] }

interface Status {
  sources: SourceStatus[];
  indexes: { index: string; table: string; text: string[]; filters: string[]; vectors: Value }[];
  halted: boolean;
  building: boolean;
  quarantined: number;
  kafka_gaps: Value[];
}
interface SourceStatus {
  source: string;
  newest_commit: string | null;
  reconciliation: Run | null;
  polling: { failing: boolean } | null;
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
type Difference =
  | { kind: 'row'; table: string; key: string; fault: string; stream_value: Row | null; batch_value: Row | null; action: string }
  | { kind: 'feature'; view: string; entity: string; feature: string; stream_value: Value; batch_value: Value; rows: string[]; tolerated: boolean }
  | { kind: 'deltas'; view: string; entity?: string; feature?: string; action: string };

interface Hit { key: string; values: Row; snippet: string; highlights: [number, number][]; change: Change; superseded: boolean }
