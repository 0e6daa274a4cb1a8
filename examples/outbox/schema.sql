CREATE TABLE invoices (id integer PRIMARY KEY, customer text NOT NULL, cents integer NOT NULL);
CREATE TABLE revenue (customer text PRIMARY KEY, cents integer NOT NULL);
