--
-- PostgreSQL database dump
--

\restrict key

-- Dumped from database version 18.6
-- Dumped by pg_dump version 18.6

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: billing; Type: SCHEMA; Schema: -; Owner: postgres
--

CREATE SCHEMA billing;


ALTER SCHEMA billing OWNER TO postgres;

--
-- Name: citext; Type: EXTENSION; Schema: -; Owner: -
--

CREATE EXTENSION IF NOT EXISTS citext WITH SCHEMA public;


--
-- Name: EXTENSION citext; Type: COMMENT; Schema: -; Owner: 
--

COMMENT ON EXTENSION citext IS 'data type for case-insensitive character strings';


--
-- Name: cents; Type: DOMAIN; Schema: public; Owner: postgres
--

CREATE DOMAIN public.cents AS bigint
	CONSTRAINT cents_check CHECK ((VALUE >= 0));


ALTER DOMAIN public.cents OWNER TO postgres;

--
-- Name: plan; Type: TYPE; Schema: public; Owner: postgres
--

CREATE TYPE public.plan AS ENUM (
    'free',
    'team'
);


ALTER TYPE public.plan OWNER TO postgres;

--
-- Name: new_code(); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.new_code() RETURNS text
    LANGUAGE sql
    AS $$ select md5(random()::text) $$;


ALTER FUNCTION public.new_code() OWNER TO postgres;

--
-- Name: tidy(); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.tidy() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ begin new.email = trim(new.email); return new; end $$;


ALTER FUNCTION public.tidy() OWNER TO postgres;

SET default_tablespace = '';

--
-- Name: order; Type: TABLE; Schema: billing; Owner: postgres
--

CREATE TABLE billing."order" (
    id bigint NOT NULL,
    team_id integer NOT NULL,
    total public.cents,
    day date NOT NULL
)
PARTITION BY RANGE (day);


ALTER TABLE billing."order" OWNER TO postgres;

--
-- Name: order_id_seq; Type: SEQUENCE; Schema: billing; Owner: postgres
--

CREATE SEQUENCE billing.order_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE billing.order_id_seq OWNER TO postgres;

--
-- Name: order_id_seq; Type: SEQUENCE OWNED BY; Schema: billing; Owner: postgres
--

ALTER SEQUENCE billing.order_id_seq OWNED BY billing."order".id;


SET default_table_access_method = heap;

--
-- Name: order_old; Type: TABLE; Schema: billing; Owner: postgres
--

CREATE TABLE billing.order_old (
    id bigint DEFAULT nextval('billing.order_id_seq'::regclass) NOT NULL,
    team_id integer NOT NULL,
    total public.cents,
    day date NOT NULL
);


ALTER TABLE billing.order_old OWNER TO postgres;

--
-- Name: order_rest; Type: TABLE; Schema: billing; Owner: postgres
--

CREATE TABLE billing.order_rest (
    id bigint DEFAULT nextval('billing.order_id_seq'::regclass) NOT NULL,
    team_id integer NOT NULL,
    total public.cents,
    day date NOT NULL
);


ALTER TABLE billing.order_rest OWNER TO postgres;

--
-- Name: totals; Type: VIEW; Schema: public; Owner: postgres
--

CREATE VIEW public.totals AS
 SELECT team_id,
    sum((total)::bigint) AS total
   FROM billing."order"
  GROUP BY team_id;


ALTER VIEW public.totals OWNER TO postgres;

--
-- Name: big_teams; Type: MATERIALIZED VIEW; Schema: public; Owner: postgres
--

CREATE MATERIALIZED VIEW public.big_teams AS
 SELECT team_id
   FROM public.totals
  WHERE (total > (100)::numeric)
  WITH NO DATA;


ALTER MATERIALIZED VIEW public.big_teams OWNER TO postgres;

--
-- Name: members; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.members (
    id bigint NOT NULL,
    team_id integer,
    email text COLLATE pg_catalog."C",
    away tstzrange
);


ALTER TABLE public.members OWNER TO postgres;

--
-- Name: members_id_seq; Type: SEQUENCE; Schema: public; Owner: postgres
--

ALTER TABLE public.members ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.members_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: teams; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.teams (
    id integer NOT NULL,
    name public.citext NOT NULL,
    owner_id bigint,
    plan public.plan DEFAULT 'free'::public.plan NOT NULL,
    code text DEFAULT public.new_code(),
    kind character varying(10),
    tags text[] DEFAULT '{}'::text[] NOT NULL,
    settings jsonb,
    region text GENERATED ALWAYS AS ((settings ->> 'region'::text)) STORED,
    CONSTRAINT teams_kind_check CHECK (((kind)::text = ANY ((ARRAY['a'::character varying, 'b'::character varying])::text[])))
);


ALTER TABLE public.teams OWNER TO postgres;

--
-- Name: TABLE teams; Type: COMMENT; Schema: public; Owner: postgres
--

COMMENT ON TABLE public.teams IS 'Customers';


--
-- Name: COLUMN teams.name; Type: COMMENT; Schema: public; Owner: postgres
--

COMMENT ON COLUMN public.teams.name IS 'Shown; never parsed';


--
-- Name: teams_id_seq; Type: SEQUENCE; Schema: public; Owner: postgres
--

CREATE SEQUENCE public.teams_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.teams_id_seq OWNER TO postgres;

--
-- Name: teams_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: postgres
--

ALTER SEQUENCE public.teams_id_seq OWNED BY public.teams.id;


--
-- Name: order_old; Type: TABLE ATTACH; Schema: billing; Owner: postgres
--

ALTER TABLE ONLY billing."order" ATTACH PARTITION billing.order_old FOR VALUES FROM (MINVALUE) TO ('2020-01-01');


--
-- Name: order_rest; Type: TABLE ATTACH; Schema: billing; Owner: postgres
--

ALTER TABLE ONLY billing."order" ATTACH PARTITION billing.order_rest DEFAULT;


--
-- Name: order id; Type: DEFAULT; Schema: billing; Owner: postgres
--

ALTER TABLE ONLY billing."order" ALTER COLUMN id SET DEFAULT nextval('billing.order_id_seq'::regclass);


--
-- Name: teams id; Type: DEFAULT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.teams ALTER COLUMN id SET DEFAULT nextval('public.teams_id_seq'::regclass);


--
-- Name: order order_pkey; Type: CONSTRAINT; Schema: billing; Owner: postgres
--

ALTER TABLE ONLY billing."order"
    ADD CONSTRAINT order_pkey PRIMARY KEY (id, day);


--
-- Name: order_old order_old_pkey; Type: CONSTRAINT; Schema: billing; Owner: postgres
--

ALTER TABLE ONLY billing.order_old
    ADD CONSTRAINT order_old_pkey PRIMARY KEY (id, day);


--
-- Name: order_rest order_rest_pkey; Type: CONSTRAINT; Schema: billing; Owner: postgres
--

ALTER TABLE ONLY billing.order_rest
    ADD CONSTRAINT order_rest_pkey PRIMARY KEY (id, day);


--
-- Name: members members_away_excl; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_away_excl EXCLUDE USING gist (away WITH &&);


--
-- Name: members members_pkey; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_pkey PRIMARY KEY (id);


--
-- Name: teams teams_name_key; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.teams
    ADD CONSTRAINT teams_name_key UNIQUE (name);


--
-- Name: teams teams_pkey; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.teams
    ADD CONSTRAINT teams_pkey PRIMARY KEY (id);


--
-- Name: order_team_id_total_idx; Type: INDEX; Schema: billing; Owner: postgres
--

CREATE INDEX order_team_id_total_idx ON ONLY billing."order" USING btree (team_id, total DESC);


--
-- Name: order_old_team_id_total_idx; Type: INDEX; Schema: billing; Owner: postgres
--

CREATE INDEX order_old_team_id_total_idx ON billing.order_old USING btree (team_id, total DESC);


--
-- Name: order_rest_team_id_total_idx; Type: INDEX; Schema: billing; Owner: postgres
--

CREATE INDEX order_rest_team_id_total_idx ON billing.order_rest USING btree (team_id, total DESC);


--
-- Name: big_teams_id; Type: INDEX; Schema: public; Owner: postgres
--

CREATE UNIQUE INDEX big_teams_id ON public.big_teams USING btree (team_id);


--
-- Name: members_lower_idx; Type: INDEX; Schema: public; Owner: postgres
--

CREATE UNIQUE INDEX members_lower_idx ON public.members USING btree (lower(email)) WHERE (team_id IS NOT NULL);


--
-- Name: teams_tags_idx; Type: INDEX; Schema: public; Owner: postgres
--

CREATE INDEX teams_tags_idx ON public.teams USING gin (tags);


--
-- Name: order_old_pkey; Type: INDEX ATTACH; Schema: billing; Owner: postgres
--

ALTER INDEX billing.order_pkey ATTACH PARTITION billing.order_old_pkey;


--
-- Name: order_old_team_id_total_idx; Type: INDEX ATTACH; Schema: billing; Owner: postgres
--

ALTER INDEX billing.order_team_id_total_idx ATTACH PARTITION billing.order_old_team_id_total_idx;


--
-- Name: order_rest_pkey; Type: INDEX ATTACH; Schema: billing; Owner: postgres
--

ALTER INDEX billing.order_pkey ATTACH PARTITION billing.order_rest_pkey;


--
-- Name: order_rest_team_id_total_idx; Type: INDEX ATTACH; Schema: billing; Owner: postgres
--

ALTER INDEX billing.order_team_id_total_idx ATTACH PARTITION billing.order_rest_team_id_total_idx;


--
-- Name: members tidy; Type: TRIGGER; Schema: public; Owner: postgres
--

CREATE TRIGGER tidy BEFORE INSERT OR UPDATE OF email ON public.members FOR EACH ROW EXECUTE FUNCTION public.tidy();


--
-- Name: order order_team_id_fkey; Type: FK CONSTRAINT; Schema: billing; Owner: postgres
--

ALTER TABLE billing."order"
    ADD CONSTRAINT order_team_id_fkey FOREIGN KEY (team_id) REFERENCES public.teams(id) ON DELETE CASCADE;


--
-- Name: members members_team_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_team_id_fkey FOREIGN KEY (team_id) REFERENCES public.teams(id) DEFERRABLE INITIALLY DEFERRED;


--
-- Name: teams teams_owner_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.teams
    ADD CONSTRAINT teams_owner_id_fkey FOREIGN KEY (owner_id) REFERENCES public.members(id);


--
-- Name: members; Type: ROW SECURITY; Schema: public; Owner: postgres
--

ALTER TABLE public.members ENABLE ROW LEVEL SECURITY;

--
-- Name: members mine; Type: POLICY; Schema: public; Owner: postgres
--

CREATE POLICY mine ON public.members USING ((email = CURRENT_USER));


--
-- Name: TABLE teams; Type: ACL; Schema: public; Owner: postgres
--

GRANT SELECT ON TABLE public.teams TO PUBLIC;


--
-- PostgreSQL database dump complete
--

\unrestrict key

