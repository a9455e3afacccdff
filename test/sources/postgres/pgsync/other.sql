-- What the music tables lack: another schema, JSON, arrays, odd types, a view and a join without a foreign key.
CREATE SCHEMA yard;
CREATE TABLE yard.dock (code text PRIMARY KEY, name text);
CREATE TABLE yard.boat (id uuid PRIMARY KEY, dock_code text, name text, specs jsonb, flags text[],
  afloat bool, length float8, price money, at point);
CREATE TABLE yard.berth (row_name text, place int, boat_id uuid REFERENCES yard.boat, PRIMARY KEY (row_name, place));
CREATE VIEW yard.long_boat AS SELECT id, upper(name) AS name FROM yard.boat WHERE length > 5;
CREATE MATERIALIZED VIEW yard.dock_copy AS SELECT code, name FROM yard.dock;

INSERT INTO yard.dock VALUES ('n', 'North'), ('s', 'South');
INSERT INTO yard.boat VALUES
  ('00000000-0000-4000-8000-000000000001', 'n', 'It''s ${ours}', '{"hull": {"wood": "oak"}, "sails": ["jib", "main"]}', '{no-1,no-2}', true, 7.5, 12.5, '(1,2)'),
  ('00000000-0000-4000-8000-000000000002', NULL, 'Dinghy', NULL, NULL, false, 3, NULL, NULL);
INSERT INTO yard.berth VALUES ('a', 1, '00000000-0000-4000-8000-000000000001'), ('a', 2, NULL);
REFRESH MATERIALIZED VIEW yard.dock_copy;
