CREATE TABLE `retired_figures` (
	`hour` integer PRIMARY KEY NOT NULL,
	`figures` text NOT NULL
);
--> statement-breakpoint
INSERT INTO `retired_figures`
SELECT hour, (
	SELECT json_group_object(key, total) FROM (
		SELECT key, sum(value) AS total FROM (
			SELECT key, value FROM json_each(sums.figures)
			UNION ALL
			SELECT key, -value FROM cases, json_each(cases.figures)
			WHERE created_at >= sums.hour AND created_at < sums.hour + 3600000
		) GROUP BY key HAVING total != 0
	)
) FROM hourly_figures sums WHERE figures ->> 'erased';
