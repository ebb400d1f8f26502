CREATE TABLE `mail_counts` (
	`day` integer NOT NULL,
	`hash` text NOT NULL,
	`fingerprint` text NOT NULL,
	PRIMARY KEY(`day`, `hash`, `fingerprint`)
);
