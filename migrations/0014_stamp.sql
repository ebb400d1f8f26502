CREATE TABLE `stamp` (
	`id` integer PRIMARY KEY NOT NULL,
	`at` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `uncopied` (
	`id` integer PRIMARY KEY NOT NULL,
	`stamp` integer NOT NULL,
	`name` text NOT NULL,
	`key` text NOT NULL,
	`body` text
);
--> statement-breakpoint
ALTER TABLE `cases` ADD `seq` integer DEFAULT 0 NOT NULL;