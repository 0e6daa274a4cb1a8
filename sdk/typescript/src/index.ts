export { Client } from "./client.js";
export type { Batch, BatchHandler, ConsumeOptions } from "./consumer.js";
export {
  ApiError,
  ConnectionError,
  type ErrorCode,
  InvalidError,
  JobError,
  LeaseLostError,
  ShutdownError,
  StoppedError,
  WaybillError,
} from "./errors.js";
export type { OutgoingEvent, OutgoingJob, ReceivedEvent } from "./event.js";
export type * as api from "./generated/api.js";
export type { Logger } from "./loop.js";
export { Outbox, type OutboxEvent, type OutboxOptions, type Transaction } from "./outbox.js";
export { Permanent, RetryIn, Snooze } from "./outcome.js";
export type { CallOptions, ClientOptions, FollowOptions } from "./transport.js";
export { type Delivery, type Handler, router, type WorkOptions } from "./worker.js";
