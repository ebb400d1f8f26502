CREATE TABLE `failing_models` (
	`model` text PRIMARY KEY NOT NULL,
	`why` text NOT NULL,
	`at` integer NOT NULL,
	`expires_at` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `spending` (
	`day` integer NOT NULL,
	`payer` text NOT NULL,
	`dollars` real NOT NULL,
	PRIMARY KEY(`day`, `payer`)
);
