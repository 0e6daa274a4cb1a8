apiVersion: v2
name: waybill
description: A webhook inbox, job queue, transactional outbox and webhook sender in the MySQL or PostgreSQL that you already run.
type: application
version: 0.1.0
kubeVersion: ">=1.27.0-0"
