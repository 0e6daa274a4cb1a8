-- name: CreateInvoice :one
INSERT INTO invoices (customer, cents) VALUES (?, ?) RETURNING *;

-- name: AddRevenue :one
INSERT INTO revenue (customer, cents) VALUES (?, ?)
ON CONFLICT (customer) DO UPDATE SET cents = revenue.cents + excluded.cents
RETURNING cents;
