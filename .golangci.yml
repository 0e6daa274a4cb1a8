version: "2"

run:
  build-tags: [browser]

linters:
  default: standard
  enable:
    - bodyclose
    - containedctx
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocognit
    - gocritic
    - gosec
    - intrange
    - lll
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - rowserrcheck
    - sloglint
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    # The layers, lowest first. A package may import its own layer and those before it. Tests may import anything.
    # The lower layers list what they may import, and the upper ones what they may not.
    depguard:
      rules:
        # Small helpers that know nothing of Waybill.
        1-base:
          files:
            - "${config-path}/internal/base/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/waybillhq/waybill/internal/base/
          deny: &others
            - { pkg: github.com/waybillhq/waybill, desc: "imports point one way; see the layers in .golangci.yml" }

        # Rules and formats, with no I/O on Waybill's tables. A folder of internal that no other layer names is here.
        2-rules:
          files:
            - "${config-path}/internal/**"
            - "!${config-path}/internal/{base,cli,config,console,doctor,move,portal,reaper,systemtest,testkit,track,web,worker}/**"
            - "!${config-path}/internal/event/cloudevent/**"
            - "!${config-path}/internal/sender/*.go"
            - "!${config-path}/internal/sender/{brokers,destination,netguard,webhook}/**"
            - "!${config-path}/internal/telemetry/{metrics,spans,system}/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/waybillhq/waybill/internal/base/
            - github.com/waybillhq/waybill/internal/database
            - github.com/waybillhq/waybill/internal/event/
            - github.com/waybillhq/waybill/internal/explain
            - github.com/waybillhq/waybill/internal/expression
            - github.com/waybillhq/waybill/internal/ingest
            - github.com/waybillhq/waybill/internal/origin
            - github.com/waybillhq/waybill/internal/routing
            - github.com/waybillhq/waybill/internal/secret
            - github.com/waybillhq/waybill/internal/sender/endpoint
            - github.com/waybillhq/waybill/internal/sender/health
            - github.com/waybillhq/waybill/internal/telemetry/activity
            - github.com/waybillhq/waybill/internal/telemetry/meter
            - github.com/waybillhq/waybill/internal/telemetry/tracing
            - github.com/waybillhq/waybill/pkg/broker$
          deny: *others

        # An application can import either without the store, the services or HTTP.
        3-outbox-and-schema:
          files:
            - "${config-path}/pkg/{outbox,schema}/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/waybillhq/waybill/internal/base/
            - github.com/waybillhq/waybill/internal/database
            - github.com/waybillhq/waybill/internal/event/eventid
            - github.com/waybillhq/waybill/internal/event/staged
            - github.com/waybillhq/waybill/pkg/schema/internal/
          deny:
            - { pkg: github.com/waybillhq/waybill, desc: it is above the outbox and the schema }
            - { pkg: net/http, desc: the outbox and the schema have no HTTP code }

        # The seam for brokers and its drivers, which know nothing of the store.
        3-brokers:
          files:
            - "${config-path}/pkg/broker/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/waybillhq/waybill/internal/base/
            - github.com/waybillhq/waybill/pkg/broker$
            - github.com/waybillhq/waybill/pkg/broker/internal/
          deny: *others

        # The domain types and every transaction.
        4-storage:
          files:
            - "${config-path}/pkg/storage/**"
            - "${config-path}/internal/event/cloudevent/**" # It converts to and from the outbox's events.
            - "!$test"
          list-mode: lax
          allow:
            - github.com/waybillhq/waybill/internal/base/
            - github.com/waybillhq/waybill/internal/cron
            - github.com/waybillhq/waybill/internal/database
            - github.com/waybillhq/waybill/internal/event/
            - github.com/waybillhq/waybill/internal/explain
            - github.com/waybillhq/waybill/internal/expression
            - github.com/waybillhq/waybill/internal/ingest
            - github.com/waybillhq/waybill/internal/origin
            - github.com/waybillhq/waybill/internal/routing
            - github.com/waybillhq/waybill/internal/secret
            - github.com/waybillhq/waybill/internal/sender/endpoint
            - github.com/waybillhq/waybill/internal/sender/health
            - github.com/waybillhq/waybill/internal/telemetry/activity
            - github.com/waybillhq/waybill/internal/telemetry/meter
            - github.com/waybillhq/waybill/internal/telemetry/tracing
            - github.com/waybillhq/waybill/pkg/outbox
            - github.com/waybillhq/waybill/pkg/storage
          deny: *others

        # A dialect runs single statements behind the driver seam, and decides nothing.
        4-dialects:
          files:
            - "${config-path}/pkg/storage/internal/{driver,multirow,mysql,postgres,sqlite}/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/waybillhq/waybill/internal/base/
            - github.com/waybillhq/waybill/internal/database
            - github.com/waybillhq/waybill/internal/event/staged
            - github.com/waybillhq/waybill/pkg/storage/internal/driver
            - github.com/waybillhq/waybill/pkg/storage/internal/multirow
            - github.com/waybillhq/waybill/pkg/storage/internal/mysql/gen
            - github.com/waybillhq/waybill/pkg/storage/internal/pipeline
            - github.com/waybillhq/waybill/pkg/storage/internal/postgres/gen
            - github.com/waybillhq/waybill/pkg/storage/internal/sqlite/gen
          deny: *others

        # Background work on the store.
        5-services:
          files:
            - "${config-path}/internal/{move,reaper,sender,track,worker}/**"
            - "${config-path}/pkg/archive/**"
            - "${config-path}/internal/telemetry/{metrics,spans,system}/**"
            - "!$test"
          list-mode: lax
          deny:
            - { pkg: github.com/waybillhq/waybill$, desc: it is above the services }
            - { pkg: github.com/waybillhq/waybill/internal/cli, desc: it is above the services }
            - { pkg: github.com/waybillhq/waybill/internal/config, desc: it is above the services }
            - { pkg: github.com/waybillhq/waybill/internal/console, desc: it is above the services }
            - { pkg: github.com/waybillhq/waybill/internal/doctor, desc: it is above the services }
            - { pkg: github.com/waybillhq/waybill/internal/portal, desc: it is above the services }
            - { pkg: github.com/waybillhq/waybill/internal/web, desc: it is above the services }
            - { pkg: github.com/waybillhq/waybill/pkg/api, desc: it is above the services }

        # The wire types and the client, which a program can import without the server.
        6-wire:
          files:
            - "${config-path}/pkg/api/{client,wire}/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/waybillhq/waybill/internal/base/
            - github.com/waybillhq/waybill/internal/telemetry/tracing
            - github.com/waybillhq/waybill/internal/workloop
            - github.com/waybillhq/waybill/pkg/api/wire
          deny: *others

        # HTTP, for programs and for people.
        6-http:
          files:
            - "${config-path}/pkg/api/**"
            - "${config-path}/internal/{console,portal,web}/**"
            - "!$test"
          list-mode: lax
          deny:
            - { pkg: github.com/waybillhq/waybill$, desc: it is above the API and the console }
            - { pkg: github.com/waybillhq/waybill/internal/cli, desc: it is above the API and the console }
            - { pkg: github.com/waybillhq/waybill/internal/config, desc: it is above the API and the console }
            - { pkg: github.com/waybillhq/waybill/internal/doctor, desc: it is above the API and the console }

        # The root package wires the layers below together. Typed jobs and the test helpers take its client.
        7-root:
          files:
            - "${config-path}/*.go"
            - "${config-path}/{pkg/job,waybilltest}/**"
            - "!$test"
          list-mode: lax
          deny:
            - { pkg: github.com/waybillhq/waybill/internal/cli, desc: it is for the binary alone }
            - { pkg: github.com/waybillhq/waybill/internal/config, desc: it is for the binary alone }
            - { pkg: github.com/waybillhq/waybill/internal/doctor, desc: it is for the binary alone }

        # Layer 8 is the binary: cmd, and internal/{cli,config,doctor}. It may import all the others.

        # A program links only the drivers that it imports, so no part of the library may import one.
        drivers:
          files:
            - "${config-path}/**"
            - "!${config-path}/{bench,cmd,e2e,pkg/broker}/**"
            - "!$test"
          list-mode: lax
          deny:
            - { pkg: github.com/waybillhq/waybill/pkg/broker/, desc: only the binary imports the drivers }

        # An application brings its own SDK, or none, so the library links only OpenTelemetry's API.
        opentelemetry:
          files:
            - "${config-path}/**"
            - "!${config-path}/{bench,e2e,examples,internal/cli,internal/telemetry/otlp}/**"
            - "!$test"
          list-mode: lax
          deny:
            - { pkg: go.opentelemetry.io/otel/sdk, desc: only the binary links the SDK }
            - { pkg: go.opentelemetry.io/otel/exporters, desc: only the binary links an exporter }
            - { pkg: github.com/waybillhq/waybill/internal/telemetry/otlp, desc: only the binary links the SDK }

        # Only tests, bench, e2e and tools may use the test kit.
        testkit:
          files:
            - "${config-path}/**"
            - "!${config-path}/{bench,e2e,tools,internal/testkit}/**"
            - "!$test"
          list-mode: lax
          deny:
            - { pkg: github.com/waybillhq/waybill/internal/testkit, desc: it is for tests }

    gocognit:
      min-complexity: 25
    gosec:
      excludes:
        - G404 # math/rand makes jitter only; tokens and keys come from crypto/rand.
    lll:
      line-length: 130
      tab-width: 4
    testifylint:
      disable:
        - encoded-compare # Payloads are compared byte for byte.
        - expected-actual # It takes any struct literal for the expected value.
        - require-error # require must not be used off the test's goroutine.
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      # Tests and their tools run programs, read files and build SQL from values of their own.
      - path: (_test\.go$|(^|/)(tools|bench|e2e|internal/testkit)/)
        linters: [gosec]
      - path: _test\.go$
        linters: [lll]
      # A struct tag cannot be wrapped.
      - source: '`.*\b(doc|help):"'
        linters: [lll]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/waybillhq/waybill]
