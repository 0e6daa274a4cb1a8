// Code generated from pkg/api/openapi.json by make generate. DO NOT EDIT.

export interface paths {
    "/healthz": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Check that the process is alive */
        get: operations["health"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/in/{source}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Receive a provider's webhook
         * @description A provider that needs a certain answer gets that instead of a receipt, as handshakes do. Any other GET or HEAD gets 200 if the source exists, and stores nothing.
         */
        post: operations["receive"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/metrics": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get the metrics, for Prometheus */
        get: operations["metrics"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/readyz": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Check that a webhook can be stored */
        get: operations["readiness"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/activity": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get the numbers behind the console's charts */
        get: operations["activity"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/audit": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List administrative changes and logins, newest first */
        get: operations["list-audit"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/catalogue/openapi": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get the catalogue as the webhooks of an OpenAPI 3.1 document */
        get: operations["describe-webhooks"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/concerns": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List what needs attention, the worst first */
        get: operations["list-concerns"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/consumers": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List consumers with their lag */
        get: operations["list-consumers"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/consumers/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get a consumer with its lag */
        get: operations["get-consumer"];
        /** Register a consumer, or change its options */
        put: operations["put-consumer"];
        post?: never;
        /** Unregister a consumer */
        delete: operations["delete-consumer"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/consumers/{name}/ack": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Move the cursor, and end the lease */
        post: operations["ack"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/consumers/{name}/claim": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Lease a consumer, and get its next events */
        post: operations["claim-events"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/consumers/{name}/extend": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Extend the lease on a consumer */
        post: operations["extend-events"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/consumers/{name}/fail": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Report that the events failed */
        post: operations["fail-events"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/consumers/{name}/release": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** End the lease without using up an attempt */
        post: operations["release-events"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/consumers/{name}/seek": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Put the cursor at a position or a time */
        post: operations["seek"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/deliveries": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List deliveries, queue by queue and oldest first */
        get: operations["list-deliveries"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/deliveries/complete": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Complete up to 1000 deliveries */
        post: operations["complete-many"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/deliveries/extend": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Extend up to 1000 leases */
        post: operations["extend-many"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/deliveries/fail": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Record up to 1000 failed attempts */
        post: operations["fail-many"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/deliveries/release": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Give up to 1000 deliveries back */
        post: operations["release-many"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/deliveries/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Inspect a delivery and its attempts */
        get: operations["get-delivery"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/deliveries/{id}/cancel": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Drop an unfinished delivery */
        post: operations["cancel"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/deliveries/{id}/complete": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Record that a delivery is done */
        post: operations["complete"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/deliveries/{id}/discard": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Take a dead letter off the list */
        post: operations["discard"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/deliveries/{id}/extend": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Extend a lease */
        post: operations["extend"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/deliveries/{id}/fail": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Record a failed attempt */
        post: operations["fail"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/deliveries/{id}/progress": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Report how far a leased job has got */
        post: operations["set-progress"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/deliveries/{id}/release": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Give a delivery back without using up an attempt */
        post: operations["release"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/deliveries/{id}/replay": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Queue a finished delivery's event again, as a new delivery */
        post: operations["replay"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/deliveries/{id}/retry": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** End a delivery's wait for its next attempt */
        post: operations["retry"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/erasures": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List erasures, newest first */
        get: operations["list-erasures"];
        put?: never;
        /**
         * Erase the events of a tenant or a subject, or one event
         * @description It answers 202 if it has not finished after 10 seconds. The reaper then goes on with it.
         */
        post: operations["erase"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/erasures/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** See how far an erasure has got */
        get: operations["get-erasure"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/erasures/{id}/resume": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Go on with an erasure for up to 10 seconds, without waiting for the reaper */
        post: operations["resume-erasure"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/event-types": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the catalogue of event types, by name */
        get: operations["list-event-types"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/event-types/{type}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get an event type from the catalogue */
        get: operations["get-event-type"];
        /** Add an event type to the catalogue, or replace all that it says of one */
        put: operations["put-event-type"];
        post?: never;
        /** Take an event type out of the catalogue */
        delete: operations["delete-event-type"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/events": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List outbox events in the order of their positions; the cursor is a position */
        get: operations["list-events"];
        put?: never;
        /** Emit an event or a batch of them, natively or as CloudEvents */
        post: operations["emit"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/events/search": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List webhooks, jobs and outbox events, newest first and without their payloads */
        get: operations["search-events"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/events/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get an event */
        get: operations["get-event"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/events/{id}/payload": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get the exact bytes of an event's payload */
        get: operations["get-payload"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/explain": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Say where an event is, and why, with one item for each event that has the id */
        get: operations["explain"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/jobs/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** See how a job stands, or wait for its result */
        get: operations["get-job"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/keys": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List API keys, revoked ones too */
        get: operations["list-keys"];
        put?: never;
        /** Make an API key, whose token is shown this once */
        post: operations["create-key"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/keys/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get an API key */
        get: operations["get-key"];
        put?: never;
        post?: never;
        /** Revoke an API key */
        delete: operations["revoke-key"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/outbox/rejected": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the staged rows that were set aside */
        get: operations["list-rejected"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/outbox/rejected/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /** Remove a row that was set aside */
        delete: operations["delete-rejected"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/portal/links": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Make a short-lived link that logs a tenant's customer in to the portal
         * @description It grants read and subscriptions at most, and never more than its maker has.
         */
        post: operations["create-portal-link"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/portal/logout": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** End all of a tenant's links and sessions */
        post: operations["end-sessions"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/previews": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Try a filter and a transformation on recent events, and store nothing */
        post: operations["preview"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/queues": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List queues */
        get: operations["list-queues"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/queues/{queue}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get a queue */
        get: operations["get-queue"];
        put?: never;
        post?: never;
        /** Delete a queue and whatever feeds it, and drop the unfinished deliveries */
        delete: operations["delete-queue"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/queues/{queue}/attempts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List a queue's attempts, newest first */
        get: operations["list-attempts"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/queues/{queue}/claim": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Lease the next pending deliveries */
        post: operations["claim"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/queues/{queue}/counts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Count a queue's unfinished deliveries and dead letters, each up to 10,000 */
        get: operations["count-deliveries"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/queues/{queue}/discard": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Take a queue's dead letters in a time range off the list */
        post: operations["discard-dead-letters"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/queues/{queue}/jobs": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Enqueue a job, or an array of up to 1000 */
        post: operations["enqueue"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/queues/{queue}/pause": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Make a queue hand nothing out, while it still takes events */
        post: operations["pause-queue"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/queues/{queue}/replay": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Replay a queue's dead letters in a time range */
        post: operations["replay-dead-letters"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/queues/{queue}/resume": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Undo a pause, and end a hold */
        post: operations["resume-queue"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/queues/{queue}/retry": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Retry now all that has failed and is waiting, and end a hold */
        post: operations["retry-queue"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/queues/{queue}/success": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Count how many of the latest requests to a queue's URL succeeded */
        get: operations["success-rate"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/schedules": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List schedules, by name */
        get: operations["list-schedules"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/schedules/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get a schedule */
        get: operations["get-schedule"];
        /**
         * Create a schedule, or replace its options
         * @description Its next tick stays as it is, unless the expression or the time zone has changed.
         */
        put: operations["put-schedule"];
        post?: never;
        /** Delete a schedule, and leave the jobs that it has added */
        delete: operations["delete-schedule"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/schedules/{name}/pause": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Stop a schedule's ticks */
        post: operations["pause-schedule"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/schedules/{name}/resume": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Undo a schedule's pause, from its next tick on */
        post: operations["resume-schedule"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/schedules/{name}/run": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Add a schedule's job now, and leave its ticks as they are */
        post: operations["run-schedule"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/sources": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List sources */
        get: operations["list-sources"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/sources/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get a source */
        get: operations["get-source"];
        /** Create a source and its queue, or replace their options */
        put: operations["put-source"];
        post?: never;
        /** Delete a source and its queue, and drop the unfinished deliveries */
        delete: operations["delete-source"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/sources/{name}/rotate": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Give a source a new secret */
        post: operations["rotate-source-secret"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/status": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** See what needs attention, where work is waiting, and how the schema and the reaper stand */
        get: operations["status"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/subscriptions": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List subscriptions, oldest first */
        get: operations["list-subscriptions"];
        put?: never;
        /**
         * Subscribe to outbox events, or to sources
         * @description A repeat with the same tenant, name and options answers 200, without the secret.
         */
        post: operations["create-subscription"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/subscriptions/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get a subscription */
        get: operations["get-subscription"];
        put?: never;
        post?: never;
        /** Delete a subscription and its queue, and drop what is unsent */
        delete: operations["delete-subscription"];
        options?: never;
        head?: never;
        /** Change the members that are given; null restores a default */
        patch: operations["update-subscription"];
        trace?: never;
    };
    "/v1/subscriptions/{id}/backfill": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Give a subscription past events from history */
        post: operations["backfill"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/subscriptions/{id}/recover": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Enable and resume a subscription, and send all that failed, was missed or is waiting */
        post: operations["recover"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/subscriptions/{id}/rotate": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Give a subscription a new secret, which the answer holds */
        post: operations["rotate-secret"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/subscriptions/{id}/test": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Send one event now; a receiver's refusal is an outcome, not an error */
        post: operations["test-subscription"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/tenants": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List the tenants that have limits of their own */
        get: operations["list-tenants"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/tenants/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get a tenant's own limits */
        get: operations["get-tenant"];
        /** Replace a tenant's own limits */
        put: operations["put-tenant"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
}
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        Ack: {
            /** @description Record progress, and go on holding the consumer. */
            keep_lease?: boolean;
            /**
             * Format: int64
             * @description That of the last event that is done. The default is the last that was handed out.
             */
            position?: number;
            token: string;
        };
        Activity: {
            step: string;
            /** @description Oldest first. */
            steps: components["schemas"]["Step"][];
        };
        Attempt: {
            delivery_id?: string;
            /**
             * Format: double
             * @description Of the request, if one was made.
             */
            duration_ms?: number;
            /** Format: date-time */
            ended_at: string;
            error: string;
            /** Format: int64 */
            number: number;
            /**
             * @description succeeded, failed, expired or overdue.
             * @enum {string}
             */
            outcome: "succeeded" | "failed" | "expired" | "overdue" | "filtered";
            /** @description The first KiB of the response's body, if that is text. */
            response?: string;
            /** @description The same, if it is not. */
            response_base64?: string;
            /**
             * Format: int64
             * @description Of the response, if there was one.
             */
            status?: number;
        };
        AuditEntry: {
            /** @description A noun and a verb, like subscription.update. */
            action: string;
            /** @description A key's id, admin, oidc:SUBJECT, link_N, user:NAME or, if there was nobody, the same as via. */
            actor: string;
            actor_name?: string;
            /** @description The peer's, which behind a proxy is the proxy's. */
            address?: string;
            /** @description It names the options that changed, and has no secret. */
            detail?: string;
            id: string;
            target?: string;
            tenant?: string;
            /** Format: date-time */
            time: string;
            /** @description api, console, portal, cli, configuration, program or sender. */
            via: string;
        };
        Backfill: {
            /**
             * Format: date-time
             * @description Also send those that the subscription last had before this time.
             */
            resend_before?: string;
            /**
             * Format: date-time
             * @description Events that were created at this time or later.
             */
            since: string;
            /**
             * Format: date-time
             * @description And before this one.
             */
            until?: string;
        };
        Backlog: {
            /** @description The states whose count stopped early. */
            at_least?: ("pending" | "leased" | "scheduled" | "blocked" | "completed" | "dead" | "superseded" | "dropped")[] | null;
            counts: components["schemas"]["Counts"];
            held_reason?: string;
            /**
             * Format: double
             * @description How long the oldest pending delivery has been pending.
             */
            oldest_wait_seconds: number;
            paused?: boolean;
            queue?: string;
            tenant?: string;
        };
        BatchBatchFailure: {
            deliveries: components["schemas"]["BatchFailure"][];
        };
        BatchExtension: {
            deliveries: components["schemas"]["Lease"][];
            /** @description From now, up to 24h. The default is 30s. */
            lease?: string;
        };
        BatchFailure: {
            error?: string;
            id: string;
            permanent?: boolean;
            retry_in?: string;
            token: string;
        };
        BatchLease: {
            deliveries: components["schemas"]["Lease"][];
        };
        BatchRelease: {
            /** @description Snooze for this long. */
            delay?: string;
            deliveries: components["schemas"]["Lease"][];
        };
        Claim: {
            deliveries: components["schemas"]["Claimed"][];
        };
        ClaimOptions: {
            /**
             * @description base64 gives every payload as payload_base64, JSON too.
             * @enum {string}
             */
            format?: "native" | "base64" | "cloudevents";
            /** @description Up to 24h. The default is 30s. */
            lease?: string;
            /**
             * Format: int64
             * @description From 1 to 1000. The default is 1 delivery, or 100 events.
             */
            max?: number;
            /**
             * Format: int64
             * @description A lower byte budget than the server's. The first event is always taken.
             */
            max_bytes?: number;
            /** @description How long to wait if there is nothing to claim, up to 5m. */
            wait?: string;
        };
        Claimed: {
            /**
             * Format: int64
             * @description Counts from 1.
             */
            attempt: number;
            event: components["schemas"]["Event"];
            id: string;
            /** Format: date-time */
            lease_expires_at: string;
            token: string;
        };
        Concern: {
            /**
             * Format: int64
             * @description Up to 10,000.
             */
            dead_letters?: number;
            /** @description The last one. */
            error?: string;
            /**
             * @description disabled, failing, held, late, dead or paused. A queue has at most one, and perhaps dead too.
             * @enum {string}
             */
            kind: "disabled" | "failing" | "held" | "late" | "dead" | "paused";
            /** @description A subscription's name, or else the queue's. */
            label: string;
            queue: string;
            /** @enum {string} */
            queue_kind: "source" | "subscription" | "consumer";
            /** @description In words, which may change between releases. */
            remedy: string;
            /** Format: date-time */
            since: string;
            tenant?: string;
        };
        Consumer: {
            /**
             * Format: int64
             * @description Failures since the cursor last moved.
             */
            attempts: number;
            /** Format: date-time */
            created_at: string;
            event_types: string[];
            filter?: string;
            /**
             * Format: int64
             * @description How many events come after that, of any type.
             */
            lag_events: number;
            /**
             * Format: double
             * @description The age of the first of them.
             */
            lag_seconds: number;
            last_error?: string;
            /** Format: date-time */
            leased_until?: string;
            /** Format: int64 */
            max_attempts: number;
            max_backoff: string;
            /**
             * Format: int64
             * @description Events that retention removed before it read them, since its last ack.
             */
            missed: number;
            name: string;
            paused: boolean;
            /**
             * Format: int64
             * @description The last that it has dealt with.
             */
            position: number;
            /** @description Holds its dead letters. */
            queue: string;
            /** Format: date-time */
            retry_at?: string;
            /** Format: date-time */
            seen_at: string;
        };
        ConsumerOptions: {
            /** @description Types, prefixes such as invoice.*, or *. None means all. */
            event_types?: string[] | null;
            /** @description CEL over event, like event.payload.amount > 1000. A missing field is no match. */
            filter?: string;
            /** @description Begin with the oldest event instead of the next. It does nothing to a consumer that exists. */
            from_start?: boolean;
            /**
             * Format: int64
             * @description At first 10. If it is left out, it stays as it is.
             */
            max_attempts?: number;
            /** @description At first 10m. If it is left out, it stays as it is. */
            max_backoff?: string;
        };
        Counts: {
            /** Format: int64 */
            blocked: number;
            /**
             * Format: int64
             * @description Dead letters that have not been replayed or discarded.
             */
            dead: number;
            /** Format: int64 */
            leased: number;
            /** Format: int64 */
            pending: number;
            /** Format: int64 */
            scheduled: number;
        };
        CustomProvider: {
            /** @description sha256, which is the default, sha1 or sha512. */
            algorithm?: string;
            /** @description hex, which is the default, or base64. */
            encoding?: string;
            /** @description Holds the signature or token. The default for token is Authorization, with the prefix Bearer. */
            header?: string;
            /** @description Holds the delivery id. */
            id_header?: string;
            /** @description Where the body has the delivery id. */
            id_path?: string;
            /** @description Stands before the signature or token, like sha256=. */
            prefix?: string;
            /** @description Between that header's items. The default is a comma. */
            separator?: string;
            /** @description A template of what is signed, with {body} and perhaps {timestamp}, {id} and {url}. The default is {body}. */
            signed?: string;
            /** @description seconds, which is the default, milliseconds or iso8601. */
            timestamp_format?: string;
            /** @description Holds the signed time. */
            timestamp_header?: string;
            /** @description Stands before a time that is in the signature's header, like t=. */
            timestamp_prefix?: string;
            /** @description Holds the event's type. */
            type_header?: string;
            /** @description Where the body has the event's type. */
            type_path?: string;
            /** @description For token: Basic authentication, with the secret as the password. */
            username?: string;
        };
        Delivery: {
            /** @description The requests that were made and the attempts that failed, oldest first. Only when one delivery is inspected. */
            attempt_log?: components["schemas"]["Attempt"][];
            /**
             * Format: int64
             * @description Claims so far, less those that were released.
             */
            attempts: number;
            /** Format: date-time */
            created_at: string;
            discarded?: boolean;
            /**
             * Format: date-time
             * @description When a scheduled delivery is due, or a lease expires.
             */
            due_at?: string;
            /** @description Its event has been erased, so it cannot be replayed. */
            erased?: boolean;
            event_id: string;
            event_subject?: string;
            event_type: string;
            /** Format: date-time */
            finished_at?: string;
            /** @description Why the sender is holding its queue back. */
            held_reason?: string;
            id: string;
            /** Format: int64 */
            priority?: number;
            queue: string;
            queue_deleted?: boolean;
            /** @description The delivery whose place this one took. */
            replay_of?: string;
            /** @description The delivery that took this one's place. */
            replayed_by?: string;
            /** @enum {string} */
            state: "pending" | "leased" | "scheduled" | "blocked" | "completed" | "dead" | "superseded" | "dropped";
        };
        Emitted: {
            /** @description For one event. A repeat gets that of the first. */
            id?: string;
            /** @description For a batch, in its order. */
            ids?: string[];
        };
        Enqueued: {
            duplicate: boolean;
            /** @description The job's id, which is its event's. A duplicate gets that of the job which has the key. */
            id: string;
            /** @description It has superseded a waiting job. */
            replaced?: boolean;
            /** @description The job that has the key had ended dead, and this repeat queued it again. */
            requeued?: boolean;
        };
        EnqueuedBatch: {
            /** @description One for each job, in the same order. */
            jobs: components["schemas"]["Enqueued"][];
        };
        Erasure: {
            /**
             * Format: int64
             * @description The files of the archive that still hold its data.
             */
            archive_files: number;
            /** @description The first 1,000 of them. A list leaves this out. */
            archives?: string[] | null;
            /**
             * Format: int64
             * @description Records that have lost their errors and responses.
             */
            attempts: number;
            /** Format: date-time */
            created_at: string;
            /** @description If not, the reaper goes on with it. A dry run that is not done has counted only a part. */
            done: boolean;
            /**
             * Format: int64
             * @description Their unfinished deliveries.
             */
            dropped: number;
            /**
             * Format: int64
             * @description They have become markers.
             */
            events: number;
            /** Format: date-time */
            finished_at?: string;
            /** @description A dry run has none. */
            id?: string;
            /**
             * Format: int64
             * @description Likewise; revoke them.
             */
            keys?: number;
            note?: string;
            /**
             * Format: int64
             * @description Rows that had been set aside, and are gone.
             */
            rejected: number;
            /**
             * Format: int64
             * @description Those that a whole tenant still has. Delete them, and erase again.
             */
            subscriptions?: number;
        };
        ErasureOptions: {
            /** @description Only count. */
            dry_run?: boolean;
            /** @description An event's id. */
            event?: string | null;
            /** @description It is kept, so it must not name the person. */
            note?: string;
            /** @description With no tenant, it means the events that have none, such as webhooks and jobs. */
            subject?: string | null;
            /** @description Alone, it also erases the tenant's name from what it has left behind. */
            tenant?: string | null;
        };
        ErrorDetail: {
            /** @description Where the error occurred, e.g. 'body.items[3].tags' or 'path.thing-id' */
            location?: string;
            /** @description Error message text */
            message?: string;
            /** @description The value at the given location */
            value?: unknown;
        };
        ErrorModel: {
            /**
             * @description The kind of error. It keeps its meaning and its status in every release.
             * @enum {string}
             */
            code?: "already_completed" | "bad_signature" | "bad_token" | "conflict" | "forbidden" | "internal" | "invalid" | "lease_lost" | "locked" | "malformed" | "method_not_allowed" | "no_route" | "not_found" | "overloaded" | "rate_limited" | "shutting_down" | "starting" | "too_large" | "too_slow" | "unavailable" | "unsupported_encoding" | "unsupported_media_type";
            /**
             * @description A human-readable explanation specific to this occurrence of the problem.
             * @example Property foo is required but is missing.
             */
            detail?: string;
            /** @description Optional list of individual error details */
            errors?: components["schemas"]["ErrorDetail"][] | null;
            /**
             * Format: uri
             * @description A URI reference that identifies the specific occurrence of the problem.
             * @example https://example.com/error-log/abc123
             */
            instance?: string;
            /**
             * Format: int64
             * @description HTTP status code
             * @example 400
             */
            status?: number;
            /**
             * @description A short, human-readable summary of the problem type. This value should not change between occurrences of the error.
             * @example Bad Request
             */
            title?: string;
            /**
             * Format: uri
             * @description A URI reference to human-readable documentation for the error.
             * @default about:blank
             * @example https://example.com/errors/example
             */
            type?: string;
        };
        Event: {
            actor?: string;
            /** @description The key has only the scope inspect, so the payload, metadata, headers and query are left out. */
            content_hidden?: boolean;
            content_type?: string;
            /** Format: date-time */
            created_at: string;
            /**
             * Format: date-time
             * @description Set if this is only the marker that an erasure has left. It then has no payload.
             */
            erased_at?: string;
            /** @description The provider's own headers, with names in lower case. */
            headers?: {
                [key: string]: string;
            };
            id: string;
            /** @description Also a provider's delivery id, or a CloudEvent's id. */
            idempotency_key?: string;
            metadata?: unknown;
            /** Format: date-time */
            occurred_at?: string;
            /** @description The body as it came, if it is JSON, or else the JSON in a form's payload field. */
            payload?: unknown;
            /** @description The body, if there is no such JSON. */
            payload_base64?: string;
            /**
             * Format: int64
             * @description Null for a webhook or a job.
             */
            position: number | null;
            /** @description The parameters of a webhook's URL that its source keeps. */
            query?: {
                [key: string]: string[] | null;
            };
            source: string;
            subject: string;
            /** @description Empty for a webhook. */
            tenant: string;
            type: string;
        };
        EventBatch: {
            /** Format: int64 */
            attempt?: number;
            events: components["schemas"]["Event"][];
            /** Format: date-time */
            lease_expires_at?: string;
            /**
             * Format: int64
             * @description Events that retention removed before this consumer read them, since its last ack.
             */
            missed?: number;
            /** @description The one event is a dead letter that was replayed, and so is out of order. */
            redrive?: boolean;
            /** @description Empty if there are no events. */
            token: string;
        };
        EventType: {
            /** Format: date-time */
            created_at: string;
            deprecated?: boolean;
            /** @description Up to 16 KiB. */
            description?: string;
            /** @description A payload: any JSON value of up to 64 KiB. */
            example?: unknown;
            /** @description No subscription or key that has a tenant gets its events, or sees it here. */
            internal?: boolean;
            name: string;
            /** @description A JSON Schema of the payload: an object of up to 128 KiB. It can refer to nothing outside itself. */
            schema?: unknown;
            /** Format: date-time */
            updated_at: string;
            /** @description An emit whose payload does not fit the schema is refused, and such a staged row is set aside. */
            validated?: boolean;
        };
        EventTypeOptions: {
            deprecated?: boolean;
            /** @description Up to 16 KiB. */
            description?: string;
            /** @description A payload: any JSON value of up to 64 KiB. */
            example?: unknown;
            /** @description No subscription or key that has a tenant gets its events, or sees it here. */
            internal?: boolean;
            /** @description A JSON Schema of the payload: an object of up to 128 KiB. It can refer to nothing outside itself. */
            schema?: unknown;
            /** @description An emit whose payload does not fit the schema is refused, and such a staged row is set aside. */
            validated?: boolean;
        };
        Explanation: {
            event: components["schemas"]["Summary"];
            /** @description One for each delivery, each consumer that takes the event, and each subscription that does not. */
            fates: components["schemas"]["Fate"][];
            /** @description Some are left out. */
            more?: boolean;
            summary: string;
        };
        Extension: {
            /** @description From now, up to 24h. The default is 30s. */
            lease?: string;
            token: string;
        };
        Failure: {
            /** @description Kept with the attempt, cut to 4 KiB. */
            error?: string;
            /** @description Make a dead letter at once. */
            permanent?: boolean;
            /** @description Replaces the wait from the queue's schedule. */
            retry_in?: string;
            token: string;
        };
        Fate: {
            delivery?: components["schemas"]["Delivery"];
            /** @description A subscription's name, or else the queue's. */
            label: string;
            queue: string;
            /**
             * @description paused, held, rate_limited, at_capacity, waiting, replayed, passed, not_matched, or a state other than pending.
             * @enum {string}
             */
            reason: "paused" | "held" | "rate_limited" | "at_capacity" | "waiting" | "replayed" | "passed" | "not_matched" | "leased" | "scheduled" | "blocked" | "completed" | "dead" | "superseded" | "dropped";
            /** @description The same in words, which may change between releases. */
            text: string;
        };
        History: {
            items: components["schemas"]["Event"][];
            /** @description Empty on the last page. A page can be short, or empty, and not be the last. */
            next: string;
        };
        Index: {
            columns: string[] | null;
            name: string;
            table: string;
        };
        Job: {
            /** Format: int64 */
            attempts: number;
            /** Format: date-time */
            created_at: string;
            /** @description Its latest delivery, by which it is cancelled, retried or replayed. */
            delivery_id: string;
            /**
             * Format: date-time
             * @description When a scheduled job is due, or a lease expires.
             */
            due_at?: string;
            /** @description That of its last failed attempt, unless it has been completed. */
            error?: string;
            /** @description Its state is final. */
            finished: boolean;
            /** Format: date-time */
            finished_at?: string;
            id: string;
            /** Format: int64 */
            priority?: number;
            /** @description The last that was reported. */
            progress?: components["schemas"]["JobProgress"];
            queue: string;
            /** @description What it was completed with. */
            result?: unknown;
            /** @enum {string} */
            state: "pending" | "leased" | "scheduled" | "blocked" | "completed" | "dead" | "superseded" | "dropped";
            type: string;
        };
        JobProgress: {
            /** Format: int64 */
            done?: number;
            /** @description Up to 1024 bytes. */
            message?: string;
            /** Format: int64 */
            total?: number;
        };
        Key: {
            /** Format: date-time */
            created_at: string;
            /** Format: date-time */
            expires_at?: string;
            /** @description The token's first characters. */
            hint: string;
            id: string;
            name: string;
            queues?: string[] | null;
            /** Format: date-time */
            revoked_at?: string;
            scopes: ("admin" | "emit" | "work" | "read" | "subscriptions" | "inspect")[];
            tenant?: string;
            /** @description Only in the answer that made it. */
            token?: string;
            /**
             * Format: date-time
             * @description To within a minute.
             */
            used_at?: string;
        };
        KeyOptions: {
            /**
             * Format: date-time
             * @description When it stops working.
             */
            expires_at?: string;
            /** @description A note of what it is for. */
            name?: string;
            /** @description The only sources, consumers and subscription ids that it reaches. If it is left out, the key reaches all. */
            queues?: string[] | null;
            /** @description Any of admin, emit, enqueue, work, read, inspect and subscriptions. */
            scopes: string[];
            /** @description The only one that it reaches. If it is left out, the key reaches all. */
            tenant?: string | null;
        };
        Lease: {
            id: string;
            token: string;
        };
        Missed: {
            /** Format: int64 */
            events: number;
            /** @description The count stopped early, so there may be more. */
            more?: boolean;
            /**
             * Format: date-time
             * @description since and until are the range for a backfill.
             */
            since: string;
            /** Format: date-time */
            until: string;
        };
        NewEvent: {
            actor?: string;
            content_type?: string;
            idempotency_key?: string;
            /** @description A JSON object. */
            metadata?: unknown;
            /** Format: date-time */
            occurred_at?: string;
            /** @description Any JSON value. The default is {}. */
            payload?: unknown;
            /** @description Any bytes, instead. */
            payload_base64?: string;
            source?: string;
            subject?: string;
            tenant?: string;
            type: string;
        };
        NewJob: {
            content_type?: string;
            /** @description Hold it back for this long, up to 365d. */
            delay?: string;
            /** @description While it is taken, a job with the same key and tenant is not stored. */
            key?: string;
            /** @description A JSON object. */
            metadata?: unknown;
            /** @description Any JSON value. The default is {}. */
            payload?: unknown;
            /** @description Any bytes, instead. */
            payload_base64?: string;
            /**
             * Format: int64
             * @description The highest goes first.
             */
            priority?: number;
            /** @description With unfinished: store this job anyway, and supersede the waiting one that has its key. */
            replace?: boolean;
            /**
             * Format: date-time
             * @description Or until then. A time in the past means now.
             */
            run_at?: string;
            subject?: string;
            /** @description Whom it is for. A queue with fair_tenants takes them in turn. */
            tenant?: string;
            /** @description The default is the queue's name. */
            type?: string;
            /**
             * @description How long the key is taken: for as long as the job is stored, which is the default, or only until it finishes.
             * @enum {string}
             */
            unique?: "retained" | "unfinished";
        };
        Overview: {
            /** @description All of them, by kind. */
            concern_counts: {
                [key: string]: number;
            };
            /** @description The worst 100. */
            concerns: components["schemas"]["Concern"][];
            /** @description Some queues are left out. */
            partial: boolean;
            /** @description Up to 1000 that have a backlog: first those with dead letters, then by how long they have waited. */
            queues: components["schemas"]["Backlog"][];
            /**
             * Format: int64
             * @description Staged rows that were set aside, up to 10,000.
             */
            rejected: number;
            /**
             * Format: int64
             * @description Outbox events that are yet to be relayed, up to 10,000.
             */
            staged: number;
            /** @description Not for a key that has a tenant or queues. */
            system?: components["schemas"]["System"];
            /** @description Its oldest wait leaves out the queues that are paused. */
            total: components["schemas"]["Backlog"];
        };
        PageAttempt: {
            items: components["schemas"]["Attempt"][];
            /** @description Empty on the last page. A page can be short, or empty, and not be the last. */
            next: string;
        };
        PageAuditEntry: {
            items: components["schemas"]["AuditEntry"][];
            /** @description Empty on the last page. A page can be short, or empty, and not be the last. */
            next: string;
        };
        PageConcern: {
            items: components["schemas"]["Concern"][];
            /** @description Empty on the last page. A page can be short, or empty, and not be the last. */
            next: string;
        };
        PageConsumer: {
            items: components["schemas"]["Consumer"][];
            /** @description Empty on the last page. A page can be short, or empty, and not be the last. */
            next: string;
        };
        PageDelivery: {
            items: components["schemas"]["Delivery"][];
            /** @description Empty on the last page. A page can be short, or empty, and not be the last. */
            next: string;
        };
        PageErasure: {
            items: components["schemas"]["Erasure"][];
            /** @description Empty on the last page. A page can be short, or empty, and not be the last. */
            next: string;
        };
        PageEventType: {
            items: components["schemas"]["EventType"][];
            /** @description Empty on the last page. A page can be short, or empty, and not be the last. */
            next: string;
        };
        PageExplanation: {
            items: components["schemas"]["Explanation"][];
            /** @description Empty on the last page. A page can be short, or empty, and not be the last. */
            next: string;
        };
        PageKey: {
            items: components["schemas"]["Key"][];
            /** @description Empty on the last page. A page can be short, or empty, and not be the last. */
            next: string;
        };
        PageQueue: {
            items: components["schemas"]["Queue"][];
            /** @description Empty on the last page. A page can be short, or empty, and not be the last. */
            next: string;
        };
        PageRejected: {
            items: components["schemas"]["Rejected"][];
            /** @description Empty on the last page. A page can be short, or empty, and not be the last. */
            next: string;
        };
        PageSchedule: {
            items: components["schemas"]["Schedule"][];
            /** @description Empty on the last page. A page can be short, or empty, and not be the last. */
            next: string;
        };
        PageSource: {
            items: components["schemas"]["Source"][];
            /** @description Empty on the last page. A page can be short, or empty, and not be the last. */
            next: string;
        };
        PageSubscription: {
            items: components["schemas"]["Subscription"][];
            /** @description Empty on the last page. A page can be short, or empty, and not be the last. */
            next: string;
        };
        PageSummary: {
            items: components["schemas"]["Summary"][];
            /** @description Empty on the last page. A page can be short, or empty, and not be the last. */
            next: string;
        };
        PageTenant: {
            items: components["schemas"]["Tenant"][];
            /** @description Empty on the last page. A page can be short, or empty, and not be the last. */
            next: string;
        };
        PortalLink: {
            /** Format: date-time */
            expires_at: string;
            /** @description Also true if the key that made it cannot manage subscriptions. */
            read_only: boolean;
            url: string;
        };
        PortalLinkOptions: {
            read_only?: boolean;
            /** @description Whose portal it opens. It cannot be empty. */
            tenant: string;
            /** @description How long it can be opened, up to 24h. The default is 15m. A login then lasts 4 hours. */
            ttl?: string;
            /** @description What the audit log calls whoever opens it. */
            user?: string;
        };
        PortalLogout: {
            tenant: string;
        };
        Preview: {
            events: components["schemas"]["Previewed"][];
            /** @description It stopped before the limit, at one of its own bounds. */
            more?: boolean;
        };
        PreviewOptions: {
            /** @description Set it to try a consumer's filter. */
            all_tenants?: boolean;
            /** @description The id of the one event to try instead. */
            event?: string;
            event_types?: string[] | null;
            filter?: string;
            format?: string;
            /**
             * Format: int64
             * @description How many of the newest events with those labels are tried, up to 100. The default is 20.
             */
            limit?: number;
            /** @description Or the payload of one to make up. */
            payload?: unknown;
            sources?: string[] | null;
            tenant?: string;
            transform?: components["schemas"]["Transform"];
            /** @description That one's type. */
            type?: string;
        };
        Previewed: {
            /** @description What would be sent, if the transformation or the format changes anything. A long one is cut short. */
            body?: string;
            /** Format: date-time */
            created_at: string;
            /** @description Why the filter or the transformation failed. */
            error?: string;
            /** @description Those that the transformation gives. */
            headers?: {
                [key: string]: string;
            };
            id: string;
            /** @description What the filter says. */
            taken: boolean;
            type: string;
        };
        Progress: {
            /**
             * @description The kind of that error, as in a problem document.
             * @enum {string}
             */
            code?: "already_completed" | "bad_signature" | "bad_token" | "conflict" | "forbidden" | "internal" | "invalid" | "lease_lost" | "locked" | "malformed" | "method_not_allowed" | "no_route" | "not_found" | "overloaded" | "rate_limited" | "shutting_down" | "starting" | "too_large" | "too_slow" | "unavailable" | "unsupported_encoding" | "unsupported_media_type";
            /** @description If the last line does not say true, send the request again. */
            done: boolean;
            error?: string;
            /**
             * Format: int64
             * @description The deliveries that it has made, retried or discarded.
             */
            queued: number;
            /**
             * Format: date-time
             * @description How far into the range it has got.
             */
            reached?: string;
            /**
             * Format: int64
             * @description Events of which the queue had a delivery already.
             */
            skipped?: number;
        };
        ProgressReport: {
            /** Format: int64 */
            done?: number;
            /** @description Up to 1024 bytes. */
            message?: string;
            token: string;
            /** Format: int64 */
            total?: number;
        };
        Queue: {
            /** Format: date-time */
            created_at: string;
            /** @description Hand out the deliveries of one tenant after another, so that no tenant's backlog holds up the others. */
            fair_tenants?: boolean;
            /** @description Why the sender is holding back. */
            held_reason?: string;
            /**
             * Format: date-time
             * @description When it tries again.
             */
            held_until?: string;
            /** @enum {string} */
            kind: "source" | "subscription" | "consumer";
            /** @description A delivery that is still waiting at this age becomes a dead letter. */
            max_age?: string;
            /**
             * Format: int64
             * @description The most deliveries that are leased at once, by all replicas together.
             */
            max_in_flight?: number;
            /**
             * Format: int64
             * @description How many of the queue's newest attempt records are kept.
             */
            max_logged_attempts?: number;
            /**
             * @description parallel, ordered or latest. It is fixed when the queue is created.
             * @enum {string}
             */
            mode: "parallel" | "ordered" | "latest";
            name: string;
            /** @description If a request leaves it out, the queue stays as it is. */
            paused: boolean;
            /**
             * Format: double
             * @description The most attempts in a second, by all replicas together.
             */
            rate_limit?: number;
            /** @description The wait after each failed attempt. n waits give n + 1 attempts. */
            retry_schedule: string[];
            /** @description The types, or prefixes such as build.*, that the mode latest supersedes. None means all. */
            supersede_types?: string[];
            tenant?: string;
            /** @description Of each request to the url. The default is 15s. */
            timeout: string;
            /** Format: date-time */
            updated_at: string;
            /** @description Where the sender posts each event. Without it, the queue is for claims. */
            url?: string;
        };
        Receipt: {
            duplicate: boolean;
            /** @description The event's id. A repeat gets that of the first. */
            id: string;
            /** @description The event had ended dead, and this repeat queued it again. */
            requeued?: boolean;
        };
        Rejected: {
            /** @description Its id in the table waybill_rejected. */
            id: string;
            reason: string;
            /** Format: date-time */
            rejected_at: string;
        };
        Release: {
            /** @description Snooze for this long. */
            delay?: string;
            token: string;
        };
        Replay: {
            /**
             * Format: date-time
             * @description Only those that died at this time or later.
             */
            died_since?: string;
            /**
             * Format: date-time
             * @description Dead letters whose delivery was created at this time or later.
             */
            since?: string;
            /**
             * Format: date-time
             * @description And before this one.
             */
            until?: string;
        };
        Result: {
            /**
             * @description The kind of failure, as in a problem document.
             * @enum {string}
             */
            code?: "already_completed" | "bad_signature" | "bad_token" | "conflict" | "forbidden" | "internal" | "invalid" | "lease_lost" | "locked" | "malformed" | "method_not_allowed" | "no_route" | "not_found" | "overloaded" | "rate_limited" | "shutting_down" | "starting" | "too_large" | "too_slow" | "unavailable" | "unsupported_encoding" | "unsupported_media_type";
            detail?: string;
            id: string;
            /**
             * Format: int64
             * @description What the route for one delivery would have answered.
             */
            status: number;
        };
        Results: {
            /** @description One for each delivery, in the same order. */
            results: components["schemas"]["Result"][];
        };
        Rotation: {
            /** @description How long the present secret goes on signing too. The default is 24h. */
            overlap?: string;
            /** @description If it and secret_ref are left out, one is generated. */
            secret?: string;
            secret_ref?: string;
        };
        Schedule: {
            /** @description The payload is left out, since the key has only the scope inspect, or the server cannot decrypt it. */
            content_hidden?: boolean;
            /** @description The default is application/json, if the payload is JSON. */
            content_type?: string;
            /** Format: date-time */
            created_at: string;
            /** @description Five fields such as 30 2 * * *, a word such as @daily, or an interval such as @every 10s. */
            cron: string;
            /** @description Why that tick has got no job. It is tried again at least once a minute. */
            error?: string;
            /** @description The event id of its newest job. */
            last_job?: string;
            /**
             * Format: date-time
             * @description That job's tick.
             */
            last_run_at?: string;
            /** @description How long its next tick has been due, once that is 5s or more. */
            late?: string;
            /**
             * @description Which ticks get a job once one is over a minute late: latest, which is the default, all, up to 100, or skip.
             * @enum {string}
             */
            missed?: "latest" | "all" | "skip";
            name: string;
            /**
             * Format: date-time
             * @description Its next tick. A paused schedule has none.
             */
            next_run_at?: string;
            /** @description If a request leaves it out, the schedule stays as it is. */
            paused?: boolean;
            /** @description Any JSON value of up to 64 KiB. The default is {}. */
            payload?: unknown;
            /** @description Any bytes, instead. */
            payload_base64?: string;
            /**
             * Format: int64
             * @description Of each job. The highest goes first.
             */
            priority?: number;
            /** @description The queue that gets the jobs. It must exist. */
            queue: string;
            /** @description A tick gets no job while the last one is unfinished. */
            skip_if_unfinished?: boolean;
            /**
             * Format: date-time
             * @description When it last gave a tick no job.
             */
            skipped_at?: string;
            /** @enum {string} */
            skipped_reason?: "missed" | "unfinished";
            /** @enum {string} */
            state: "active" | "paused" | "late" | "failing";
            /** @description Whom each job is for. That tenant's keys do not see the schedule. */
            tenant?: string;
            /** @description An IANA name such as Europe/Berlin. The default is UTC. */
            timezone?: string;
            /** @description Of each job. The default is the queue's name. */
            type?: string;
            /** @description The next five ticks that are still to come. */
            upcoming?: string[];
            /** Format: date-time */
            updated_at: string;
        };
        ScheduleOptions: {
            /** @description The default is application/json, if the payload is JSON. */
            content_type?: string;
            /** @description Five fields such as 30 2 * * *, a word such as @daily, or an interval such as @every 10s. */
            cron: string;
            /** @description Which ticks get a job once one is over a minute late: latest, which is the default, all, up to 100, or skip. */
            missed?: string;
            /** @description If a request leaves it out, the schedule stays as it is. */
            paused?: boolean;
            /** @description Any JSON value of up to 64 KiB. The default is {}. */
            payload?: unknown;
            /** @description Any bytes, instead. */
            payload_base64?: string;
            /**
             * Format: int64
             * @description Of each job. The highest goes first.
             */
            priority?: number;
            /** @description The queue that gets the jobs. It must exist. */
            queue: string;
            /** @description A tick gets no job while the last one is unfinished. */
            skip_if_unfinished?: boolean;
            /** @description Whom each job is for. That tenant's keys do not see the schedule. */
            tenant?: string;
            /** @description An IANA name such as Europe/Berlin. The default is UTC. */
            timezone?: string;
            /** @description Of each job. The default is the queue's name. */
            type?: string;
        };
        ScheduleRun: {
            /** @description Its event id. */
            id: string;
        };
        Seek: {
            /**
             * Format: int64
             * @description The next event is the one after this.
             */
            position?: number;
            /**
             * Format: date-time
             * @description The next event is the first created at this time or later.
             */
            time?: string;
        };
        Signature: {
            /** @description The default is X-Hub-Signature-256. */
            header?: string;
            /** @description One more header for the event's id. */
            id_header?: string;
            /** @description hmac or ed25519, for the secrets that are generated. The default is that of the present secret, and at first hmac. */
            key_type?: string;
            /** @description What stands before the digits. The default is sha256=. */
            prefix?: string;
            /** @description standard-webhooks, the default; svix, which adds Svix's header names; or hmac-sha256-hex, which the headers and the prefix are for. */
            scheme?: string;
            /** @description One more header for the event's type. */
            type_header?: string;
        };
        Source: {
            /** Format: date-time */
            created_at: string;
            custom?: components["schemas"]["CustomProvider"];
            delay?: string;
            /** @description Hand out the deliveries of one tenant after another, so that no tenant's backlog holds up the others. */
            fair_tenants?: boolean;
            fan_out_only?: boolean;
            /** @description Why the sender is holding back. */
            held_reason?: string;
            /**
             * Format: date-time
             * @description When it tries again.
             */
            held_until?: string;
            /** @description A delivery that is still waiting at this age becomes a dead letter. */
            max_age?: string;
            /**
             * Format: int64
             * @description The most deliveries that are leased at once, by all replicas together.
             */
            max_in_flight?: number;
            /**
             * Format: int64
             * @description How many of the queue's newest attempt records are kept.
             */
            max_logged_attempts?: number;
            /**
             * @description parallel, ordered or latest. It is fixed when the queue is created.
             * @enum {string}
             */
            mode: "parallel" | "ordered" | "latest";
            name: string;
            /** @description Where the provider should post. */
            path?: string;
            /** @description If a request leaves it out, the queue stays as it is. */
            paused: boolean;
            /** Format: date-time */
            previous_secret_expires_at?: string;
            /** @enum {string} */
            provider?: "bitbucket" | "discord" | "gitea" | "github" | "gitlab" | "hmac" | "hubspot" | "linear" | "mailgun" | "meta" | "microsoft-graph" | "none" | "paddle" | "sendgrid" | "shopify" | "slack" | "square" | "standard-webhooks" | "stripe" | "svix" | "token" | "twilio" | "zoom";
            query_parameters?: string[] | null;
            /**
             * Format: double
             * @description The most attempts in a second, by all replicas together.
             */
            rate_limit?: number;
            /** @description The wait after each failed attempt. n waits give n + 1 attempts. */
            retry_schedule: string[];
            signed_url?: string;
            spread?: boolean;
            subject_paths?: string[] | null;
            /** @description The types, or prefixes such as build.*, that the mode latest supersedes. None means all. */
            supersede_types?: string[];
            /** @description Of each request to the url. The default is 15s. */
            timeout: string;
            tolerance?: string;
            type_suffix_path?: string;
            /** Format: date-time */
            updated_at: string;
            /** @description Where the sender posts each event. Without it, the queue is for claims. */
            url?: string;
            /** @description The signed_url, or else the public URL and that path, if one is set and this address takes webhooks. */
            webhook_url?: string;
        };
        SourceOptions: {
            /** @description The format, for hmac, token and none. */
            custom?: components["schemas"]["CustomProvider"];
            /** @description How long each webhook is held back. */
            delay?: string;
            /** @description Hand out the deliveries of one tenant after another, so that no tenant's backlog holds up the others. */
            fair_tenants?: boolean;
            /** @description Only the subscriptions that name it get its webhooks. Its own queue holds no work. */
            fan_out_only?: boolean;
            /** @description A delivery that is still waiting at this age becomes a dead letter. */
            max_age?: string;
            /**
             * Format: int64
             * @description The most deliveries that are leased at once, by all replicas together.
             */
            max_in_flight?: number;
            /**
             * Format: int64
             * @description How many of the queue's newest attempt records are kept.
             */
            max_logged_attempts?: number;
            /** @description parallel, ordered or latest. It is fixed when the queue is created. */
            mode?: string;
            /** @description If a request leaves it out, the queue stays as it is. */
            paused?: boolean;
            /** @description A service by its name, like github, stripe or twilio, or else hmac, token or none. If it is left out, the source takes no webhooks, and is a queue for jobs from Go. */
            provider?: string;
            /** @description Names of the parameters in a webhook's URL that are kept and forwarded. All others are dropped. */
            query_parameters?: string[] | null;
            /**
             * Format: double
             * @description The most attempts in a second, by all replicas together.
             */
            rate_limit?: number;
            /** @description The wait after each failed attempt. n waits give n + 1 attempts. */
            retry_schedule?: string[] | null;
            /** @description Shared with the provider, or its public key. If it is left out, the stored one is kept. */
            secret?: string;
            /** @description How long the stored secret stays valid, if this one is another. */
            secret_overlap?: string;
            /** @description The source's address as a provider that signs the URL has it, if that is not under the public URL. */
            signed_url?: string;
            /** @description On a sharded keyspace, divide its events among the partitions. It can be set only while the source has no events there, and stays set. */
            spread?: boolean;
            /** @description Places in the body, like repository.id. Their values, joined by slashes, are the subject. */
            subject_paths?: string[] | null;
            /** @description The types, or prefixes such as build.*, that the mode latest supersedes. None means all. */
            supersede_types?: string[];
            /** @description Of each request to the url. The default is 15s. */
            timeout?: string;
            /** @description How far a signed time may be from now. The default is 5m for most providers. */
            tolerance?: string;
            /** @description A place in the body, like action, whose value is appended to the type. */
            type_suffix_path?: string;
            /** @description Where the sender posts each event. Without it, the queue is for claims. */
            url?: string;
            /** @description What Meta sends when it checks the URL. If it is left out, the stored one is kept. */
            verify_token?: string;
        };
        SourceRotation: {
            /** @description How long the present secret stays valid too. The default is 24h. */
            overlap?: string;
            /** @description The one that the provider has, or is about to be given. */
            secret: string;
        };
        Status: {
            status: string;
        };
        Step: {
            /**
             * Format: int64
             * @description New events.
             */
            accepted: number;
            /**
             * Format: int64
             * @description Deliveries.
             */
            completed: number;
            /**
             * Format: int64
             * @description Deliveries.
             */
            dead: number;
            /**
             * Format: int64
             * @description Attempts.
             */
            failed: number;
            /** Format: double */
            oldest_wait_seconds: number;
            /** Format: date-time */
            start: string;
        };
        Subscription: {
            all_tenants?: boolean;
            /** Format: date-time */
            created_at: string;
            created_by?: string;
            credential_names?: string[] | null;
            description?: string;
            /** Format: date-time */
            disabled_at?: string;
            /** @description Set if the sender disabled it. */
            disabled_reason?: string;
            enabled: boolean;
            event_types: string[];
            /** Format: date-time */
            failing_since?: string;
            /** @description Hand out the deliveries of one tenant after another, so that no tenant's backlog holds up the others. */
            fair_tenants?: boolean;
            filter?: string;
            /** @enum {string} */
            format: "raw" | "envelope" | "cloudevents-structured" | "cloudevents-binary";
            header_names?: string[] | null;
            /** @description Why the sender is holding back. */
            held_reason?: string;
            /**
             * Format: date-time
             * @description When it tries again.
             */
            held_until?: string;
            /** @description Also the name of its queue. */
            id: string;
            /** @description A delivery that is still waiting at this age becomes a dead letter. */
            max_age?: string;
            /**
             * Format: int64
             * @description The most deliveries that are leased at once, by all replicas together.
             */
            max_in_flight?: number;
            /**
             * Format: int64
             * @description How many of the queue's newest attempt records are kept.
             */
            max_logged_attempts?: number;
            metadata?: {
                [key: string]: string;
            };
            /** @description Only in the answer that enabled it again. */
            missed?: components["schemas"]["Missed"];
            /**
             * Format: date-time
             * @description Set from then until a recovery or a backfill has sent what it missed.
             */
            missed_since?: string;
            /** Format: date-time */
            missed_until?: string;
            /**
             * @description parallel, ordered or latest. It is fixed when the queue is created.
             * @enum {string}
             */
            mode: "parallel" | "ordered" | "latest";
            name?: string;
            /** @description If a request leaves it out, the queue stays as it is. */
            paused: boolean;
            /** Format: date-time */
            previous_secret_expires_at?: string;
            /** @description What the receiver verifies with, if the secret is an Ed25519 key. */
            public_key?: string;
            /**
             * Format: double
             * @description The most attempts in a second, by all replicas together.
             */
            rate_limit?: number;
            /** @description The wait after each failed attempt. n waits give n + 1 attempts. */
            retry_schedule: string[];
            /** @description Only in the answer that stored it. */
            secret?: string;
            /** @description For a tenant's key it is the word hidden. */
            secret_ref?: string;
            signature: components["schemas"]["Signature"];
            sources?: string[] | null;
            /** @description The types, or prefixes such as build.*, that the mode latest supersedes. None means all. */
            supersede_types?: string[];
            tenant?: string;
            /** @description Of each request to the url. The default is 15s. */
            timeout: string;
            transform?: components["schemas"]["Transform"];
            /** Format: date-time */
            updated_at: string;
            /** @description Where the sender posts each event. Without it, the queue is for claims. */
            url?: string;
            /** @description Only in an answer that gave it event types which the catalogue lacks. */
            warnings?: string[] | null;
        };
        SubscriptionChange: {
            /** @description They replace all that it has. */
            credentials?: {
                [key: string]: string;
            } | null;
            description?: string | null;
            /** @description true also resumes a queue that the sender paused. */
            enabled?: boolean;
            event_types?: string[] | null;
            /** @description Hand out the deliveries of one tenant after another, so that no tenant's backlog holds up the others. */
            fair_tenants?: boolean;
            filter?: string | null;
            format?: string | null;
            /** @description They replace all that it has. */
            headers?: {
                [key: string]: string;
            } | null;
            /** @description A delivery that is still waiting at this age becomes a dead letter. */
            max_age?: string | null;
            /**
             * Format: int64
             * @description The most deliveries that are leased at once, by all replicas together.
             */
            max_in_flight?: number | null;
            /**
             * Format: int64
             * @description How many of the queue's newest attempt records are kept.
             */
            max_logged_attempts?: number | null;
            /** @description It replaces all that it has. */
            metadata?: {
                [key: string]: string;
            } | null;
            /** @description If a request leaves it out, the queue stays as it is. */
            paused?: boolean;
            /**
             * Format: double
             * @description The most attempts in a second, by all replicas together.
             */
            rate_limit?: number | null;
            /** @description The wait after each failed attempt. n waits give n + 1 attempts. */
            retry_schedule?: string[] | null;
            signature?: {
                /** @description The default is X-Hub-Signature-256. */
                header?: string;
                /** @description One more header for the event's id. */
                id_header?: string;
                /** @description hmac or ed25519, for the secrets that are generated. The default is that of the present secret, and at first hmac. */
                key_type?: string;
                /** @description What stands before the digits. The default is sha256=. */
                prefix?: string;
                /** @description standard-webhooks, the default; svix, which adds Svix's header names; or hmac-sha256-hex, which the headers and the prefix are for. */
                scheme?: string;
                /** @description One more header for the event's type. */
                type_header?: string;
            } | null;
            sources?: string[] | null;
            /** @description The types, or prefixes such as build.*, that the mode latest supersedes. None means all. */
            supersede_types?: string[] | null;
            /** @description Of each request to the url. The default is 15s. */
            timeout?: string | null;
            transform?: {
                /** @description Its value is sent as JSON, in place of the payload. */
                body?: string;
                /** @description An expression for the value of each extra header. An empty value leaves it out. */
                headers?: {
                    [key: string]: string;
                };
            } | null;
            /** @description Where the sender posts each event. Without it, the queue is for claims. */
            url?: string | null;
        };
        SubscriptionOptions: {
            all_tenants?: boolean;
            created_by?: string;
            /** @description For a broker, OAuth2 or TLS, by names like password, oauth2_client_id or tls_ca. */
            credentials?: {
                [key: string]: string;
            };
            description?: string;
            enabled?: boolean;
            /** @description Types, prefixes like invoice.*, or *. None means *. */
            event_types?: string[] | null;
            /** @description Hand out the deliveries of one tenant after another, so that no tenant's backlog holds up the others. */
            fair_tenants?: boolean;
            /** @description CEL over event, like event.payload.amount > 1000. A missing field is no match. */
            filter?: string;
            /** @description raw, the default, envelope, cloudevents-structured or cloudevents-binary. */
            format?: string;
            /** @description They go with every request. */
            headers?: {
                [key: string]: string;
            };
            /** @description A delivery that is still waiting at this age becomes a dead letter. */
            max_age?: string;
            /**
             * Format: int64
             * @description The most deliveries that are leased at once, by all replicas together.
             */
            max_in_flight?: number;
            /**
             * Format: int64
             * @description How many of the queue's newest attempt records are kept.
             */
            max_logged_attempts?: number;
            /** @description Notes that Waybill only stores. */
            metadata?: {
                [key: string]: string;
            };
            /** @description parallel, ordered or latest. It is fixed when the queue is created. */
            mode?: string;
            /** @description Unique within the tenant, so that the request can be repeated. */
            name?: string;
            /** @description If a request leaves it out, the queue stays as it is. */
            paused?: boolean;
            /**
             * Format: double
             * @description The most attempts in a second, by all replicas together.
             */
            rate_limit?: number;
            /** @description The wait after each failed attempt. n waits give n + 1 attempts. */
            retry_schedule?: string[] | null;
            /** @description If it and secret_ref are left out, one is generated. */
            secret?: string;
            /** @description Where the sender finds the secret: env:NAME or file:/path. */
            secret_ref?: string;
            signature?: components["schemas"]["Signature"];
            /** @description It takes the webhooks of these sources, in place of outbox events. */
            sources?: string[] | null;
            /** @description The types, or prefixes such as build.*, that the mode latest supersedes. None means all. */
            supersede_types?: string[];
            /** @description Whose events it takes. With none, it takes the events that have none. */
            tenant?: string;
            /** @description Of each request to the url. The default is 15s. */
            timeout?: string;
            transform?: components["schemas"]["Transform"];
            /** @description Where the sender posts each event. Without it, the queue is for claims. */
            url?: string;
        };
        SuccessRate: {
            /**
             * Format: int64
             * @description Up to 200.
             */
            requests: number;
            /** Format: int64 */
            succeeded: number;
        };
        Summary: {
            /** Format: date-time */
            created_at: string;
            /** Format: date-time */
            erased_at?: string;
            id: string;
            idempotency_key?: string;
            /**
             * Format: int64
             * @description Bytes of payload, metadata and headers.
             */
            size?: number;
            source: string;
            /** @description Its deliveries by state. Left out if the page has too many to count. */
            states?: {
                [key: string]: number;
            };
            subject: string;
            tenant: string;
            type: string;
        };
        Sweep: {
            /**
             * Format: double
             * @description How long its oldest row has been past its retention.
             */
            behind_seconds: number;
            /** @description It needs attention. */
            late: boolean;
            name: string;
            /** @description A missing index. */
            waiting_for?: string;
        };
        System: {
            /** @enum {string} */
            dialect: "mysql" | "postgres" | "sqlite";
            missing_indexes: components["schemas"]["Index"][];
            /** Format: int64 */
            schema_version: number;
            sweeps: components["schemas"]["Sweep"][];
            /** @description Up to 1000 tracked tables, those with problems first. */
            tracking?: components["schemas"]["TrackedTable"][] | null;
            version: string;
        };
        Tenant: {
            /**
             * Format: double
             * @description The requests a second that its keys and its portal may make to each replica.
             */
            api_rate?: number;
            /**
             * Format: int64
             * @description Up to 20,000.
             */
            max_subscriptions?: number;
            name: string;
        };
        TenantLimits: {
            /**
             * Format: double
             * @description The requests a second that its keys and its portal may make to each replica.
             */
            api_rate?: number;
            /**
             * Format: int64
             * @description Up to 20,000.
             */
            max_subscriptions?: number;
        };
        TestEvent: {
            /** @description The id of a stored event, to send in place of a type and a payload. */
            event?: string;
            /** @description The default is the type's example in the catalogue. */
            payload?: unknown;
            /** @description The default is waybill.test. */
            type?: string;
        };
        Token: {
            /** @description Any JSON value of up to 64 KiB, for whoever waits for the job. */
            result?: unknown;
            /** @description From the claim. */
            token: string;
        };
        TrackedTable: {
            detail?: string;
            /** @description Codes, such as triggers_missing or type_changed. */
            problems?: string[] | null;
            remedy?: string;
            /**
             * @description If broken, writes emit nothing or fail.
             * @enum {string}
             */
            state: "ok" | "changed" | "broken" | "unchecked";
            table: string;
        };
        Transform: {
            /** @description Its value is sent as JSON, in place of the payload. */
            body?: string;
            /** @description An expression for the value of each extra header. An empty value leaves it out. */
            headers?: {
                [key: string]: string;
            };
        };
    };
    responses: {
        /** @description Bad Request. Its code is one of: malformed. */
        400: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                "application/problem+json": components["schemas"]["ErrorModel"];
            };
        };
        /** @description Unauthorized. Its code is one of: bad_signature, bad_token. */
        401: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                "application/problem+json": components["schemas"]["ErrorModel"];
            };
        };
        /** @description Forbidden. Its code is one of: forbidden. */
        403: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                "application/problem+json": components["schemas"]["ErrorModel"];
            };
        };
        /** @description Not Found. Its code is one of: no_route, not_found. */
        404: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                "application/problem+json": components["schemas"]["ErrorModel"];
            };
        };
        /** @description Request Timeout. Its code is one of: too_slow. */
        408: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                "application/problem+json": components["schemas"]["ErrorModel"];
            };
        };
        /** @description Conflict. Its code is one of: already_completed, conflict, lease_lost. */
        409: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                "application/problem+json": components["schemas"]["ErrorModel"];
            };
        };
        /** @description Request Entity Too Large. Its code is one of: too_large. */
        413: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                "application/problem+json": components["schemas"]["ErrorModel"];
            };
        };
        /** @description Unsupported Media Type. Its code is one of: unsupported_encoding, unsupported_media_type. */
        415: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                "application/problem+json": components["schemas"]["ErrorModel"];
            };
        };
        /** @description Unprocessable Entity. Its code is one of: invalid. */
        422: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                "application/problem+json": components["schemas"]["ErrorModel"];
            };
        };
        /** @description Too Many Requests. Its code is one of: rate_limited. */
        429: {
            headers: {
                /** @description In seconds. */
                "Retry-After"?: number;
                [name: string]: unknown;
            };
            content: {
                "application/problem+json": components["schemas"]["ErrorModel"];
            };
        };
        /** @description Internal Server Error. Its code is one of: internal. */
        500: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                "application/problem+json": components["schemas"]["ErrorModel"];
            };
        };
        /** @description Service Unavailable. Its code is one of: locked, overloaded, shutting_down, starting, unavailable. */
        503: {
            headers: {
                /** @description In seconds. */
                "Retry-After"?: number;
                [name: string]: unknown;
            };
            content: {
                "application/problem+json": components["schemas"]["ErrorModel"];
            };
        };
    };
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export interface operations {
    health: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Status"];
                };
            };
        };
    };
    receive: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                source: string;
            };
            cookie?: never;
        };
        /** @description As the provider sends it, perhaps with the Content-Encoding gzip or deflate. */
        requestBody?: {
            content: {
                "*/*": string;
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Receipt"];
                };
            };
            /** @description For Discord, which takes no receipt. */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A header is missing or too long, or the body is cut short or not in its encoding. */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
            /** @description The signature is missing or wrong. */
            401: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
            /** @description There is no such source. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
            /** @description The body arrived too slowly. */
            408: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
            /** @description The body is over the limit, as it was sent or once it is inflated. */
            413: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
            /** @description The Content-Encoding is not supported. */
            415: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
            /** @description The event may not have been stored. Send it again. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    metrics: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "*/*": string;
                };
            };
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    readiness: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Status"];
                };
            };
            /** @description Not ready. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    activity: {
        parameters: {
            query?: {
                span?: "15m" | "3h" | "24h";
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Activity"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "list-audit": {
        parameters: {
            query?: {
                /** @description An actor, or its name. */
                actor?: string;
                /** @description An action, or its noun alone. */
                action?: string;
                target?: string;
                tenant?: string;
                limit?: number;
                /** @description The next of the page before. */
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PageAuditEntry"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "describe-webhooks": {
        parameters: {
            query?: {
                /** @description The default is Webhooks. */
                title?: string;
                /** @description Also the internal types, unless the key has a tenant. */
                internal?: boolean;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": unknown;
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "list-concerns": {
        parameters: {
            query?: {
                /** @description A queue's name, or up to 1,000 with spaces between them. */
                queue?: string;
                limit?: number;
                /** @description The next of the page before. */
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PageConcern"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "list-consumers": {
        parameters: {
            query?: {
                limit?: number;
                /** @description The next of the page before. */
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PageConsumer"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "get-consumer": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Consumer"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "put-consumer": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["ConsumerOptions"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Consumer"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "delete-consumer": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            409: components["responses"]["409"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    ack: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Ack"];
            };
        };
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "claim-events": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["ClaimOptions"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["EventBatch"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "extend-events": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Extension"];
            };
        };
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "fail-events": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Failure"];
            };
        };
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "release-events": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Release"];
            };
        };
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    seek: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Seek"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Consumer"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "list-deliveries": {
        parameters: {
            query?: {
                queue?: string;
                /** @description dead leaves out the dead letters that have been replayed or discarded. */
                state?: string;
                /** @description An event's id. */
                event?: string;
                /** @description It needs a queue. */
                newest_first?: boolean;
                limit?: number;
                /** @description The next of the page before. */
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PageDelivery"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "complete-many": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["BatchLease"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Results"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "extend-many": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["BatchExtension"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Results"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "fail-many": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["BatchBatchFailure"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Results"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "release-many": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["BatchRelease"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Results"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "get-delivery": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Delivery"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    cancel: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Delivery"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            409: components["responses"]["409"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    complete: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Token"];
            };
        };
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    discard: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Delivery"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            409: components["responses"]["409"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    extend: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Extension"];
            };
        };
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    fail: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Failure"];
            };
        };
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "set-progress": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ProgressReport"];
            };
        };
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    release: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Release"];
            };
        };
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    replay: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Delivery"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            409: components["responses"]["409"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    retry: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Delivery"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            409: components["responses"]["409"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "list-erasures": {
        parameters: {
            query?: {
                limit?: number;
                /** @description The next of the page before. */
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PageErasure"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    erase: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["ErasureOptions"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Erasure"];
                };
            };
            /** @description It has not finished. */
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Erasure"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "get-erasure": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Erasure"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "resume-erasure": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Erasure"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            409: components["responses"]["409"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "list-event-types": {
        parameters: {
            query?: {
                limit?: number;
                /** @description The next of the page before. */
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PageEventType"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "get-event-type": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                type: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["EventType"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "put-event-type": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                type: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["EventTypeOptions"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["EventType"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "delete-event-type": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                type: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            409: components["responses"]["409"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "list-events": {
        parameters: {
            query?: {
                subject?: string;
                /** @description A type, or a prefix such as invoice.* */
                type?: string;
                tenant?: string;
                /** @description Created at this time or later. */
                since?: string;
                /** @description Created before this time. */
                until?: string;
                /** @description Finds the one event with this key in the tenant. It goes with no other filter. */
                idempotency_key?: string;
                /** @description Goes with idempotency_key, to find a CloudEvent by its source and id. */
                source?: string;
                format?: "native" | "base64" | "cloudevents";
                limit?: number;
                /** @description The next of the page before. */
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["History"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    emit: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** @description With ce- headers, the body is a CloudEvent's data. */
        requestBody?: {
            content: {
                "*/*": string;
                "application/cloudevents+json": Record<string, never>;
                "application/cloudevents-batch+json": Record<string, never>[];
                "application/json": components["schemas"]["NewEvent"] | components["schemas"]["NewEvent"][];
            };
        };
        responses: {
            /** @description Committed. */
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Emitted"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "search-events": {
        parameters: {
            query?: {
                /** @description A source's name, or what an emitter gave. */
                source?: string;
                /** @description A type, or a prefix such as invoice.* */
                type?: string;
                tenant?: string;
                subject?: string;
                /** @description Created at this time or later. */
                since?: string;
                /** @description Created before this time. */
                until?: string;
                limit?: number;
                /** @description The next of the page before. */
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PageSummary"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "get-event": {
        parameters: {
            query?: {
                format?: "native" | "base64" | "cloudevents";
            };
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    "Content-Type"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Event"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "get-payload": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    "Content-Length"?: number;
                    "Content-Security-Policy"?: string;
                    "Content-Type"?: string;
                    "X-Content-Type-Options"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "*/*": string;
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    explain: {
        parameters: {
            query: {
                /** @description An event's id, a provider's delivery id, an idempotency key or a delivery's id. */
                id: string;
                /** @description That of an idempotency key. */
                tenant?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PageExplanation"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "get-job": {
        parameters: {
            query?: {
                /** @description How long to wait for it to finish, such as 30s, up to 5m. */
                wait?: string;
            };
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Job"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "list-keys": {
        parameters: {
            query?: {
                /** @description Only this tenant's. */
                tenant?: string;
                limit?: number;
                /** @description The next of the page before. */
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PageKey"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "create-key": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["KeyOptions"];
            };
        };
        responses: {
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Key"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "get-key": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Key"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "revoke-key": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            409: components["responses"]["409"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "list-rejected": {
        parameters: {
            query?: {
                limit?: number;
                /** @description The next of the page before. */
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PageRejected"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "delete-rejected": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            409: components["responses"]["409"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "create-portal-link": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["PortalLinkOptions"];
            };
        };
        responses: {
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PortalLink"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "end-sessions": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["PortalLogout"];
            };
        };
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    preview: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["PreviewOptions"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Preview"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "list-queues": {
        parameters: {
            query?: {
                limit?: number;
                /** @description The next of the page before. */
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PageQueue"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "get-queue": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                queue: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Queue"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "delete-queue": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                queue: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            409: components["responses"]["409"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "list-attempts": {
        parameters: {
            query?: {
                limit?: number;
                /** @description The next of the page before. */
                cursor?: string;
            };
            header?: never;
            path: {
                queue: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PageAttempt"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    claim: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                queue: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["ClaimOptions"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Claim"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "count-deliveries": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                queue: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Counts"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "discard-dead-letters": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                queue: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["Replay"];
            };
        };
        responses: {
            /** @description One JSON object on each line. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/x-ndjson": components["schemas"]["Progress"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    enqueue: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                queue: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewJob"] | components["schemas"]["NewJob"][];
            };
        };
        responses: {
            /** @description Committed. */
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Enqueued"] | components["schemas"]["EnqueuedBatch"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "pause-queue": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                queue: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Queue"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            409: components["responses"]["409"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "replay-dead-letters": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                queue: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["Replay"];
            };
        };
        responses: {
            /** @description One JSON object on each line. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/x-ndjson": components["schemas"]["Progress"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "resume-queue": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                queue: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Queue"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            409: components["responses"]["409"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "retry-queue": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                queue: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description One JSON object on each line. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/x-ndjson": components["schemas"]["Progress"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            409: components["responses"]["409"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "success-rate": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                queue: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SuccessRate"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "list-schedules": {
        parameters: {
            query?: {
                limit?: number;
                /** @description The next of the page before. */
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PageSchedule"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "get-schedule": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Schedule"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "put-schedule": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ScheduleOptions"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Schedule"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "delete-schedule": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            409: components["responses"]["409"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "pause-schedule": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Schedule"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            409: components["responses"]["409"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "resume-schedule": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Schedule"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            409: components["responses"]["409"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "run-schedule": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ScheduleRun"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            409: components["responses"]["409"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "list-sources": {
        parameters: {
            query?: {
                limit?: number;
                /** @description The next of the page before. */
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PageSource"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "get-source": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Source"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "put-source": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["SourceOptions"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Source"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "delete-source": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            409: components["responses"]["409"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "rotate-source-secret": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["SourceRotation"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Source"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    status: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Overview"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "list-subscriptions": {
        parameters: {
            query?: {
                /** @description If it is there but empty, the subscriptions to no tenant and to all tenants. */
                tenant?: string;
                limit?: number;
                /** @description The next of the page before. */
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PageSubscription"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "create-subscription": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["SubscriptionOptions"];
            };
        };
        responses: {
            /** @description It exists already. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Subscription"];
                };
            };
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Subscription"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "get-subscription": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Subscription"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "delete-subscription": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description No Content */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            409: components["responses"]["409"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "update-subscription": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["SubscriptionChange"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Subscription"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    backfill: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Backfill"];
            };
        };
        responses: {
            /** @description One JSON object on each line. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/x-ndjson": components["schemas"]["Progress"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    recover: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description One JSON object on each line. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/x-ndjson": components["schemas"]["Progress"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            409: components["responses"]["409"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "rotate-secret": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["Rotation"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Subscription"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "test-subscription": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["TestEvent"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Attempt"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "list-tenants": {
        parameters: {
            query?: {
                limit?: number;
                /** @description The next of the page before. */
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PageTenant"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "get-tenant": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Tenant"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
    "put-tenant": {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["TenantLimits"];
            };
        };
        responses: {
            /** @description OK */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Tenant"];
                };
            };
            400: components["responses"]["400"];
            401: components["responses"]["401"];
            403: components["responses"]["403"];
            404: components["responses"]["404"];
            408: components["responses"]["408"];
            409: components["responses"]["409"];
            413: components["responses"]["413"];
            415: components["responses"]["415"];
            422: components["responses"]["422"];
            429: components["responses"]["429"];
            500: components["responses"]["500"];
            503: components["responses"]["503"];
            /** @description Error */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["ErrorModel"];
                };
            };
        };
    };
}
