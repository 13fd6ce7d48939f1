# What the routes take. What they give is added from their records, when the service is built.
openapi: 3.1.0
info:
  title: stichtag
  version: 0.1.0
  description: >-
    Point-in-time features from a ledger's change log. Decimals and non-finite floats are strings, instants are
    ISO-8601 in UTC, and bytes are base64. A member that has no value is null.
    Every error is an RFC 9457 problem document.
security: [{bearer: []}, {}]
paths:
  /v1/changes:
    post:
      summary: Push change records. Answers once they are durable and readable.
      requestBody:
        content:
          application/x-ndjson:
            schema: {type: string, description: "A line for each Kafka record as kcat -C -J prints it, or for each bare Debezium envelope."}
          application/cloudevents+json:
            schema: {type: object, description: "One event of Knative's KafkaSource, of the type dev.knative.kafka.event. Binary mode, with ce- headers, works too."}
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/features/{view}/{entity}:
    get:
      summary: One view of one entity. An unseen entity has the values of no rows.
      parameters:
        - {name: entity, in: path, required: true, description: "Its percent-encoded parts, joined by commas.", schema: {type: string}}
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/stale"
        - $ref: "#/components/parameters/known_at"
        - $ref: "#/components/parameters/receipt"
        - $ref: "#/components/parameters/decimals"
        - {name: features, in: query, description: "Only these, with commas between them.", schema: {type: string}}
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/given"
        - $ref: "#/components/parameters/effective_at"
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/features:
    post:
      summary: Several views and entities from one batch of the store, under one receipt.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [requests]
              properties:
                as_of: {type: string}
                effective_at: {type: string, format: date-time}
                known_at: {type: string, format: date-time}
                receipt: {type: string}
                stale: {type: string, enum: [caveat, refuse]}
                decimals: {type: string, enum: [string, number, double]}
                decision:
                  type: object
                  description: Records the read before it is answered. The same id with the same body gives the first answer again.
                  required: [id]
                  properties: {id: {type: string, maxLength: 200}, model: {type: string, maxLength: 200}}
                requests:
                  type: array
                  maxItems: 10000
                  items:
                    type: object
                    required: [entity]
                    properties:
                      view: {type: string}
                      feature_set: {type: string, description: "As name@version, in place of a view and its features. It gives one result for each of its views."}
                      entity: {description: "A value, an array of the parts in order, or an object of them by column."}
                      features: {type: array, items: {type: string}}
                      request: {type: object, description: Request values by name.}
                      exclude: {description: "The key of a row that counts in no aggregate, or an object of keys by table."}
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/features/{view}/{entity}/{feature}/lineage:
    get:
      summary: The changes that make up a value, and the steps by which it came to be.
      parameters:
        - {name: entity, in: path, required: true, description: "Its percent-encoded parts, joined by commas.", schema: {type: string}}
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/stale"
        - $ref: "#/components/parameters/known_at"
        - $ref: "#/components/parameters/receipt"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/given"
        - $ref: "#/components/parameters/effective_at"
        - {name: before, in: query, description: "The 'earlier' of a page, for the steps before its timeline.", schema: {type: string, format: date-time}}
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/features/{view}/{entity}/missed-changes:
    get:
      summary: The changes that an earlier answer did not know, and that bear on an entity's values.
      parameters:
        - {name: entity, in: path, required: true, description: "Its percent-encoded parts, joined by commas.", schema: {type: string}}
        - {name: by, in: query, required: true, description: "The earlier answer's receipt.", schema: {type: string}}
        - {name: features, in: query, description: "Their names, joined by commas. Default: all.", schema: {type: string}}
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/stale"
        - $ref: "#/components/parameters/known_at"
        - $ref: "#/components/parameters/receipt"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/given"
        - $ref: "#/components/parameters/effective_at"
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/features/{view}/{entity}/{feature}/windows:
    get:
      summary: An entity's closed windows, newest first.
      parameters:
        - {name: entity, in: path, required: true, description: "Its percent-encoded parts, joined by commas.", schema: {type: string}}
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/stale"
        - $ref: "#/components/parameters/known_at"
        - $ref: "#/components/parameters/receipt"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/late-changes/{view}/{feature}:
    get:
      summary: The late changes of a tumbling feature, for all entities.
      parameters:
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/stale"
        - $ref: "#/components/parameters/known_at"
        - $ref: "#/components/parameters/receipt"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/search/{index}:
    get:
      summary: The rows whose text best matches a query, as of an instant.
      description: >-
        filter.<column> keeps the rows with that value, or with any of its values if it is repeated.
        filter.<column>.gt, .gte, .lt and .lte bound a number or a time.
      parameters:
        - {name: q, in: query, required: true, description: 'Words, "a phrase", or, -word.', schema: {type: string, maxLength: 2000}}
        - {name: mode, in: query, schema: {enum: [text, semantic, hybrid], default: text}}
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/stale"
        - $ref: "#/components/parameters/known_at"
        - $ref: "#/components/parameters/receipt"
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 10}}
        - $ref: "#/components/parameters/after"
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/tables/{table}/imports:
    post:
      summary: Loads a table's history from before it was streamed. The whole file is checked first.
      parameters:
        - {name: valid_from, in: query, description: "The column from which a version held. Default: valid_from.", schema: {type: string}}
        - {name: valid_to, in: query, description: "The column at which it ended, or none. Default: valid_to.", schema: {type: string}}
        - {name: inclusive, in: query, description: A version still held in this unit of its valid-to., schema: {enum: ["no", day, second, millisecond, microsecond]}}
        - {name: column, in: query, description: "table's column=file's column, where the names differ.", schema: {type: string}}
        - {name: unknown, in: query, description: The table's columns that the file lacks., schema: {type: string}}
        - {name: escapes, in: query, description: "Whether MySQL's INTO OUTFILE wrote the file, if that does not show.", schema: {enum: [backslash, none]}}
        - {name: zone, in: query, description: For times without one., schema: {type: string}}
        - {name: date_order, in: query, schema: {enum: [dmy, mdy]}}
        - {name: decimal_mark, in: query, schema: {enum: [point, comma]}}
        - {name: encoding, in: query, description: Of a CSV file with no byte order mark., schema: {type: string, default: UTF-8}}
        - {name: dry_run, in: query, schema: {type: boolean}}
      requestBody:
        content:
          text/csv: {}
          application/vnd.apache.parquet: {}
      responses:
        "200": {description: "JSON lines: {done, rows}, and last {result: {table, rows, empty, gaps, earliest, ignored_columns, applied, duplicate}} or {problem}"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/tables/{table}/rows:
    get:
      summary: The rows alive at an instant, in the order of their keys' text.
      parameters:
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/stale"
        - $ref: "#/components/parameters/known_at"
        - $ref: "#/components/parameters/receipt"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/tables/{table}/rows/{key}:
    get:
      summary: One row at an instant; 404 if it did not exist then.
      parameters:
        - {name: key, in: path, required: true, description: "Its percent-encoded parts, joined by commas.", schema: {type: string}}
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/stale"
        - $ref: "#/components/parameters/known_at"
        - $ref: "#/components/parameters/receipt"
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/tables/{table}/rows/{key}/history:
    get:
      summary: Every version of a row, lowest rank first, deletes and truncates included.
      parameters:
        - {name: key, in: path, required: true, description: "Its percent-encoded parts, joined by commas.", schema: {type: string}}
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/stale"
        - $ref: "#/components/parameters/known_at"
        - $ref: "#/components/parameters/receipt"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/tables/{table}/rows/{key}/changes/{event_time}:
    get:
      summary: The changes of a row that were committed at one instant, lowest rank first, with the row before and after.
      parameters:
        - {name: key, in: path, required: true, description: "Its percent-encoded parts, joined by commas.", schema: {type: string}}
        - {name: event_time, in: path, required: true, schema: {type: string, format: date-time}}
        - $ref: "#/components/parameters/known_at"
        - $ref: "#/components/parameters/receipt"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/tables/{table}/versions:
    get:
      summary: A table's versions with their validity, for a lakehouse.
      parameters:
        - $ref: "#/components/parameters/receipt"
        - {name: cursor, in: query, description: "That of an earlier export's head, for only what has changed since.", schema: {type: string}}
      responses:
        "200":
          description: "JSON lines: a head with the fields, an array of texts for each version, and an end or a problem."
        default: {$ref: "#/components/responses/Problem"}
  /v1/decisions:
    get:
      summary: Decisions, oldest first.
      parameters:
        - {name: changed, in: query, description: "Only those that late changes or repairs would have altered. A page may then be empty and have a next.", schema: {type: boolean}}
        - {name: model, in: query, schema: {type: string}}
        - {name: since, in: query, description: Recorded from then on., schema: {type: string, format: date-time}}
        - {name: until, in: query, description: Recorded before then., schema: {type: string, format: date-time}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/decisions/{id}:
    get:
      summary: What a model saw, beside what is known now of the same instant.
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/decisions/{id}/result:
    put:
      summary: Add the model's output to a decision, once.
      requestBody:
        content:
          application/json:
            schema: {type: object}
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/tables/{table}/traffic:
    get:
      summary: The changes stored lately, and the gaps between the three times of those from the log.
      description: >-
        In 60 buckets of stored time, of which the empty ones are left out. It reads the last 8 MB of the table's
        history. If that is not all of it, 'estimated' is true, and 'start' may be later than was asked.
      parameters:
        - {name: seconds, in: query, description: How far back from now., schema: {type: integer, minimum: 1, maximum: 604800, default: 900}}
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/project:
    get:
      summary: The tables and views in force, and the newest batch.
      parameters:
        - $ref: "#/components/parameters/known_at"
        - $ref: "#/components/parameters/receipt"
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/project/files:
    get:
      summary: The files of the contracts and views in force, and what stichtag.yaml says of stored data.
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/receipts/{receipt}:
    get:
      summary: What a receipt holds. Its time is instant, latest or of_each_label.
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/training-sets:
    post:
      summary: Labels with features as of each label's own time.
      parameters:
        - {name: features, in: query, required: true, description: "view, view:feature or set@version, with commas between them.", schema: {type: string}}
        - {name: time, in: query, description: The label column with the time., schema: {type: string}}
        - {name: entity, in: query, description: "[view.]column=label column, where the names differ.", schema: {type: string}}
        - {name: request, in: query, description: "request value=label column, where the names differ.", schema: {type: string}}
        - {name: exclude, in: query, description: "table[.key column]=label column, for the row that a label leaves out.", schema: {type: string}}
        - {name: known_at, in: query, description: The label column with the stored time up to which a label may see., schema: {type: string}}
        - {name: effective_at, in: query, description: The label column with the business date., schema: {type: string}}
        - {name: labels_from, in: query, description: "A table whose rows are the labels, in place of a body.", schema: {type: string}}
        - {name: all_entities, in: query, description: "The first view's entities are the labels, in place of a body.", schema: {type: boolean}}
        - {name: month_ends, in: query, description: "As at, for the last microsecond of each month in zone: 2026-01..2026-06.", schema: {type: string}}
        - $ref: "#/components/parameters/decimals"
        - {name: where, in: query, description: A condition on those rows., schema: {type: string}}
        - {name: at, in: query, description: "Instants, with commas between them, at each of which every row is a label.", schema: {type: string}}
        - {name: sample, in: query, description: "A number of those labels, or a percentage.", schema: {type: string}}
        - {name: seed, in: query, schema: {type: integer, minimum: 0, default: 0}}
        - {name: keep, in: query, description: Further columns of that table., schema: {type: string}}
        - {name: zone, in: query, description: For times without one., schema: {type: string}}
        - {name: date_order, in: query, schema: {enum: [dmy, mdy]}}
        - {name: decimal_mark, in: query, schema: {enum: [point, comma]}}
        - {name: encoding, in: query, description: Of a CSV file with no byte order mark., schema: {type: string, default: UTF-8}}
        - {name: format, in: query, description: "Default: that of the labels.", schema: {enum: [csv, parquet, ndjson]}}
        - $ref: "#/components/parameters/receipt"
      requestBody:
        content:
          text/csv: {}
          application/vnd.apache.parquet: {}
      responses:
        "200":
          description: The labels in their order, with a column view__feature for each feature, and caveats.
          headers:
            Stichtag-Receipt: {schema: {type: string}}
            Stichtag-Rows: {schema: {type: integer}}
            Stichtag-Table-Caveats:
              description: The codes of the reasons why labels from a table may not be all, with spaces between them.
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}
  /numbers/get-online-features:
    post:
      summary: As /get-online-features, with decimals as numbers, for a client that can only be given a base URL.
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /get-online-features:
    post:
      summary: Feast's online protocol.
      parameters:
        - $ref: "#/components/parameters/decimals"
        - $ref: "#/components/parameters/effective_at"
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/stale"
        - $ref: "#/components/parameters/known_at"
        - $ref: "#/components/parameters/receipt"
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [entities]
              properties:
                features: {type: array, items: {type: string}}
                feature_service: {type: string, description: "A feature set as name@version, or a view."}
                entities: {type: object, description: "Entity columns, request values and exclude.<table>.", additionalProperties: {type: array}}
                full_feature_names: {type: boolean}
      responses:
        "200":
          headers:
            Stichtag-Receipt: {schema: {type: string}}
            Stichtag-Caveats: {schema: {type: string}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/sources/{source}/transactions/{id}:
    get:
      summary: The rows and features that one source transaction changed.
      parameters:
        - $ref: "#/components/parameters/known_at"
        - $ref: "#/components/parameters/receipt"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/sources/{source}/transactions/{id}/windows:
    get:
      summary: The closed windows for which one source transaction came late.
      parameters:
        - $ref: "#/components/parameters/known_at"
        - $ref: "#/components/parameters/receipt"
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/sources/{source}/watermark:
    post:
      summary: Say that every change up to an instant has been pushed.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                through: {type: string, format: date-time, description: "Default: the newest commit in the store."}
                force: {type: boolean, description: "Pass what is lost, incomplete or not yet read. Needs a reason. A source that is polled or read from Kafka is refused without it."}
                reason: {type: string}
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/sources/{source}/epochs:
    post:
      summary: Record that the source's log positions started again.
      requestBody:
        content:
          application/json:
            schema: {type: object, required: [start], properties: {start: {type: string, format: date-time}}}
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/sources/{source}/snapshots:
    post:
      summary: Give up the position in a captured source's log, take a new snapshot, and reconcile.
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {reason: {type: string}}}
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/status:
    get:
      summary: Each source's and table's watermark, what holds it, and its quarantine.
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/caller:
    get:
      summary: Who the key or token stands for, and every role that it has or includes.
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/actions:
    get:
      summary: What operators did, newest first.
      parameters:
        - {name: caller, in: query, description: "A key's or user's name, or a token's subject.", schema: {type: string}}
        - {name: action, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/quarantine:
    get:
      summary: The records that could not be applied.
      parameters:
        - {name: table, in: query, schema: {type: string}}
        - {name: cause, in: query, schema: {type: string}}
        - {name: state, in: query, schema: {enum: [waiting, all], default: waiting}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/quarantine/counts:
    get:
      summary: How many entries wait, by cause and table. The table is null for records that name none.
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/quarantine/{id}:
    get:
      summary: One entry, with its record.
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/quarantine/release:
    post:
      summary: Apply the selected records that pass now.
      requestBody: {$ref: "#/components/requestBodies/Selection"}
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/quarantine/discard:
    post:
      summary: Decide that the selected records will not be applied. Needs a reason.
      requestBody: {$ref: "#/components/requestBodies/Selection"}
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/reconciliations:
    post:
      summary: Start a run. It goes on in the background.
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {source: {type: string}, dry_run: {type: boolean}, force: {type: [boolean, array], items: {type: string}, description: "The tables whose held repairs are made, or true for all."}}}
      responses:
        default: {$ref: "#/components/responses/Problem"}
    get:
      summary: The runs, newest first.
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/reconciliations/{id}:
    get:
      summary: One run. Its state is running, succeeded, needs_force or failed.
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/reconciliations/{id}/differences:
    get:
      summary: What a run found.
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/erasures:
    post:
      summary: Erase a subject, in the background. With dry_run, only say what would change.
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {subject: {type: string}, key: {type: [string, number, array], items: {type: [string, number]}}, reason: {type: string}, dry_run: {type: boolean}}}
      responses:
        default: {$ref: "#/components/responses/Problem"}
    get:
      summary: The erasures, oldest first, or those of one subject.
      parameters:
        - {name: subject, in: query, schema: {type: string}}
        - {name: key, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/erasures/{id}:
    get:
      summary: One erasure. Its state is planned, held, running or done.
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/erasures/secret:
    get:
      summary: The secret of the hashes of erased keys, for an export.
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/erasures/apply:
    post:
      summary: Take exported erasures and holds over, after a restore.
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {secret: {type: string}, erasures: {type: array, items: {type: object}}, holds: {type: array, items: {type: object}}}}
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/holds:
    post:
      summary: Keep a subject or a table from erasure and retention.
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {subject: {type: string}, key: {type: [string, number, array], items: {type: [string, number]}}, table: {type: string}, reason: {type: string}}}
      responses:
        default: {$ref: "#/components/responses/Problem"}
    get:
      summary: The holds in force, oldest first.
      parameters:
        - {name: state, in: query, schema: {type: string, enum: [active, all]}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        default: {$ref: "#/components/responses/Problem"}
  /v1/holds/{id}:
    delete:
      summary: Lift a hold.
      responses:
        default: {$ref: "#/components/responses/Problem"}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer, description: An API key or an OIDC token.}
  parameters:
    exclude: {name: exclude, in: query, description: "The key of a row that counts in no aggregate, if the features aggregate one table.", schema: {type: string}}
    given: {name: given, in: query, style: form, explode: true, description: "Any of request.<name> and exclude.<table>.", schema: {type: object, additionalProperties: {type: string}}}
    as_of: {name: as_of, in: query, description: "An ISO-8601 instant, watermark or latest.", schema: {type: string, default: latest}}
    effective_at: {name: effective_at, in: query, description: "The business date. Rows are those of as_of, and windows end here.", schema: {type: string, format: date-time}}
    known_at: {name: known_at, in: query, description: "Answer from what was stored by then, with the definitions then in force.", schema: {type: string, format: date-time}}
    decimals: {name: decimals, in: query, description: "Decimal features as strings, as exact numbers, or as the nearest doubles.", schema: {enum: [string, number, double], default: string}}
    stale: {name: stale, in: query, description: "What a stale source leads to. A refusal is a 503 with the code stale_source.", schema: {type: string, enum: [caveat, refuse], default: caveat}}
    receipt: {name: receipt, in: query, description: Give an earlier answer again., schema: {type: string}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    after: {name: after, in: query, description: The 'next' of the page before., schema: {type: string}}
  requestBodies:
    Selection:
      content:
        application/json:
          schema: {type: object, properties: {id: {type: integer}, table: {type: string}, cause: {type: string}, reason: {type: string}}}
  responses:
    Problem:
      description: The request cannot be answered.
      content:
        application/problem+json:
          schema:
            type: object
            properties: {type: {type: string}, title: {type: string}, status: {type: integer}, code: {type: string}, detail: {type: string}, expected: {type: string}, found: {type: string}, next: {type: string}}
