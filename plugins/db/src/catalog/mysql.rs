//! MySQL's and MariaDB's catalogue.

use super::Catalog;

pub const MYSQL: Catalog = Catalog {
    engine: "mysql",
    placeholder: |_| "?".into(),
    databases: "
        SELECT s.schema_name AS name,
            CAST(COALESCE(SUM(t.data_length + t.index_length), 0) AS SIGNED) AS bytes
        FROM information_schema.schemata s
        LEFT JOIN information_schema.tables t ON t.table_schema = s.schema_name
        WHERE s.schema_name NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys')
        GROUP BY s.schema_name ORDER BY s.schema_name",
    tables: "
        SELECT table_name AS name,
            CASE table_type WHEN 'VIEW' THEN 'view' WHEN 'SEQUENCE' THEN 'sequence' ELSE 'table' END
                AS type,
            table_rows AS estimated_rows, data_length + index_length AS bytes
        FROM information_schema.tables WHERE table_schema = DATABASE() ORDER BY table_name",
    // MariaDB gives the lack of a default as the text NULL.
    columns: "
        SELECT table_name, CONCAT_WS(' ', column_name, CONVERT(column_type USING utf8mb4),
            IF(is_nullable = 'NO', 'NOT NULL', NULL),
            CONCAT('DEFAULT ', CASE CHAR_LENGTH(column_default) WHEN 0 THEN ''''''
                ELSE NULLIF(CONVERT(column_default USING utf8mb4), 'NULL') END),
            NULLIF(TRIM(REPLACE(extra, 'DEFAULT_GENERATED', '')), ''))
        FROM information_schema.columns
        WHERE table_schema = DATABASE() AND table_name IN ({tables})
        ORDER BY table_name, ordinal_position",
    indexes: "
        SELECT table_name, CONCAT(
            IF(index_name = 'PRIMARY', 'PRIMARY KEY', CONCAT_WS(' ',
                IF(non_unique = 0, 'UNIQUE', NULL),
                IF(index_type IN ('FULLTEXT', 'SPATIAL'), index_type, NULL), index_name)),
            ' (', GROUP_CONCAT(COALESCE(column_name, 'expression')
                ORDER BY seq_in_index SEPARATOR ', '), ')')
        FROM information_schema.statistics
        WHERE table_schema = DATABASE() AND table_name IN ({tables})
        GROUP BY table_name, index_name, non_unique, index_type
        ORDER BY table_name, index_name <> 'PRIMARY', index_name",
    foreign_keys: "
        SELECT k.table_name, CONCAT(
            '(', GROUP_CONCAT(k.column_name ORDER BY k.ordinal_position SEPARATOR ', '),
            ') REFERENCES ', k.referenced_table_name, '(',
            GROUP_CONCAT(k.referenced_column_name ORDER BY k.ordinal_position SEPARATOR ', '), ')',
            IF(r.delete_rule IN ('RESTRICT', 'NO ACTION'), '', CONCAT(' ON DELETE ', r.delete_rule)))
        FROM information_schema.key_column_usage k
        JOIN information_schema.referential_constraints r
            ON r.constraint_name = k.constraint_name AND r.table_name = k.table_name
        WHERE k.table_schema = DATABASE() AND r.constraint_schema = DATABASE()
            AND k.referenced_table_name IS NOT NULL AND k.table_name IN ({tables})
        GROUP BY k.table_name, k.constraint_name, k.referenced_table_name, r.delete_rule
        ORDER BY k.table_name, k.constraint_name",
};
