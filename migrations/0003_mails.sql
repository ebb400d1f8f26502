CREATE TABLE `mails` (
	`hash` text NOT NULL,
	`case_id` text NOT NULL,
	`conversation_id` text NOT NULL,
	`is_ours` integer NOT NULL,
	PRIMARY KEY(`hash`, `case_id`)
);
--> statement-breakpoint
CREATE INDEX `mails_by_case` ON `mails` (`case_id`);