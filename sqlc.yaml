# `make generate` runs sqlc on this file. Each dialect gets the portable queries and its own. The overrides give a
# column the same Go type everywhere, so that a query whose shape drifts in one dialect fails to compile. Rows come
# as pointers, because growing a slice of wide rows made two fifths of a worker's garbage.
version: "2"
sql:
  - engine: mysql
    schema: [pkg/schema/mysql, pkg/schema/partitioned]
    queries: [pkg/storage/internal/portable, pkg/storage/internal/mysql/queries]
    gen:
      go:
        package: gen
        out: pkg/storage/internal/mysql/gen
        output_db_file_name: _unused.go # Go passes over such a name. conn.go takes its place.
        omit_unused_structs: true
        emit_result_struct_pointers: true
        query_parameter_limit: 4
        initialisms: [id, url]
        overrides:
          - { db_type: bigint, nullable: true, go_type: &optionalInt { type: int64, pointer: true } }
          - { db_type: double, nullable: true, go_type: { type: float64, pointer: true } }
          - { db_type: varbinary, go_type: string }
          - { db_type: varbinary, nullable: true, go_type: &optionalString { type: string, pointer: true } }
          - { db_type: varchar, nullable: true, go_type: *optionalString }
          - { db_type: text, nullable: true, go_type: *optionalString }
          - { db_type: longtext, nullable: true, go_type: *optionalString }
          - { db_type: longblob, nullable: true, go_type: &bytes { type: byte, slice: true } }
          - { db_type: binary, nullable: true, go_type: *bytes }
          - { db_type: mediumblob, nullable: true, go_type: *bytes }

  - engine: postgresql
    schema: pkg/schema/postgres
    queries: [pkg/storage/internal/portable, pkg/storage/internal/postgres/queries]
    gen:
      go:
        package: gen
        out: pkg/storage/internal/postgres/gen
        sql_package: pgx/v5
        omit_unused_structs: true
        emit_result_struct_pointers: true
        query_parameter_limit: 4
        initialisms: [id, url]
        emit_pointers_for_null_types: true

  - engine: sqlite
    schema: pkg/schema/sqlite
    queries: [pkg/storage/internal/portable, pkg/storage/internal/sqlite/queries]
    gen:
      go:
        package: gen
        out: pkg/storage/internal/sqlite/gen
        omit_unused_structs: true
        emit_result_struct_pointers: true
        query_parameter_limit: 4
        initialisms: [id, url]
        emit_pointers_for_null_types: true
        overrides:
          - { db_type: int4, go_type: int32 }

  # The application in examples/outbox.
  - engine: sqlite
    schema: examples/outbox/schema.sql
    queries: examples/outbox/queries.sql
    gen:
      go: { package: shop, out: examples/outbox/shop, omit_unused_structs: true, emit_json_tags: true }

  # The application in examples/controlplane.
  - engine: mysql
    schema: examples/controlplane/schema/mysql
    queries: examples/controlplane/queries.sql
    gen:
      go: { package: mysql, out: examples/controlplane/gen/mysql, omit_unused_structs: true, query_parameter_limit: 2 }
  - engine: postgresql
    schema: examples/controlplane/schema/postgres
    queries: examples/controlplane/queries.sql
    gen:
      go: { package: postgres, out: examples/controlplane/gen/postgres, omit_unused_structs: true, query_parameter_limit: 2 }
  - engine: sqlite
    schema: examples/controlplane/schema/sqlite
    queries: examples/controlplane/queries.sql
    gen:
      go: { package: sqlite, out: examples/controlplane/gen/sqlite, omit_unused_structs: true, query_parameter_limit: 2 }
