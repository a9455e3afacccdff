-- A few made-up rows in tables that are named like those of the Chinook sample database.
CREATE TABLE artist (artist_id int PRIMARY KEY, name text);
CREATE TABLE album (album_id int PRIMARY KEY, title text, artist_id int REFERENCES artist);
CREATE TABLE genre (genre_id int PRIMARY KEY, name text);
CREATE TABLE track (track_id int PRIMARY KEY, name text, album_id int REFERENCES album,
  genre_id int REFERENCES genre, composer text, unit_price numeric(10, 2));
CREATE TABLE playlist (playlist_id int PRIMARY KEY, name text);
CREATE TABLE playlist_track (playlist_id int REFERENCES playlist, track_id int REFERENCES track,
  PRIMARY KEY (playlist_id, track_id));
CREATE TABLE employee (employee_id int PRIMARY KEY, first_name text, last_name text, hire_date timestamp);
CREATE TABLE customer (customer_id int PRIMARY KEY, first_name text, last_name text, company text,
  phone text, country text, support_rep_id int REFERENCES employee);
CREATE TABLE invoice (invoice_id int PRIMARY KEY, customer_id int REFERENCES customer,
  invoice_date timestamp, total numeric(10, 2));
CREATE TABLE invoice_line (invoice_line_id int PRIMARY KEY, invoice_id int REFERENCES invoice,
  track_id int REFERENCES track, quantity int);

INSERT INTO artist VALUES (1, 'Fog & Horns'), (2, 'No records');
INSERT INTO album VALUES (1, 'High water', 1), (2, 'Unreleased', 1);
INSERT INTO genre VALUES (1, 'Shanty');
INSERT INTO track VALUES (1, 'Haul', 1, 1, 'Traditional', 0.9), (2, 'Heave', 1, NULL, NULL, 2);
INSERT INTO playlist VALUES (1, 'Both'), (2, 'Empty');
INSERT INTO playlist_track VALUES (1, 1), (1, 2);
INSERT INTO employee VALUES (1, 'First', 'Agent', '2020-02-29');
INSERT INTO customer VALUES (1, 'One', 'Buyer', NULL, '+47 (0) 1', 'Norway', 1), (2, 'Two', '', 'Firm', NULL, 'Chile', NULL);
INSERT INTO invoice VALUES (1, 1, '2021-01-01 10:00', 2.9), (2, 1, '2021-01-02', 0);
INSERT INTO invoice_line VALUES (1, 1, 1, 1), (2, 1, 2, 3);
