CREATE TABLE `desk` (
	`id` integer PRIMARY KEY NOT NULL,
	`mode` text,
	`mode_by` text,
	`mode_at` integer,
	`hours` text
);
--> statement-breakpoint
ALTER TABLE `people` ADD `is_removed` integer DEFAULT false NOT NULL;