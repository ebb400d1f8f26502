CREATE TABLE `article_gaps` (
	`case_id` text NOT NULL,
	`ref` text NOT NULL,
	`search` text NOT NULL,
	`topic` text NOT NULL,
	`offered` text NOT NULL,
	`at` integer NOT NULL,
	PRIMARY KEY(`case_id`, `ref`)
);
--> statement-breakpoint
CREATE INDEX `article_gaps_by_time` ON `article_gaps` (`at`);