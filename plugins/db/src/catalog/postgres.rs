//! PostgreSQL's catalogue.

use super::Catalog;

/// Puts `relation` before a query: the app's tables and views, under the names that its own SQL
/// would use. A table off the search path has its schema in front.
macro_rules! with_relations {
    ($query:literal) => {
        concat!(
            "WITH relation AS (
                SELECT c.oid, c.relkind, c.reltuples,
                    CASE WHEN pg_table_is_visible(c.oid) THEN c.relname::text
                        ELSE n.nspname || '.' || c.relname END AS name
                FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
                WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm') AND NOT c.relispartition
                    AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema')",
            $query
        )
    };
}

pub const POSTGRES: Catalog = Catalog {
    engine: "postgres",
    placeholder: |position| format!("${position}"),
    databases: "
        SELECT datname::text AS name, pg_database_size(oid) AS bytes FROM pg_database
        WHERE NOT datistemplate AND has_database_privilege(oid, 'CONNECT')
            AND (datname <> 'postgres' OR has_database_privilege(oid, 'CREATE'))
        ORDER BY 1",
    // `reltuples` is -1 until a table is first analysed.
    tables: with_relations!(
        "
        SELECT name,
            CASE relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view' ELSE 'table' END
                AS type,
            CASE WHEN reltuples >= 0 THEN reltuples::bigint
                WHEN relkind IN ('r', 'm') THEN pg_stat_get_live_tuples(oid) END AS estimated_rows,
            CASE WHEN relkind IN ('r', 'm') THEN pg_total_relation_size(oid) END AS bytes
        FROM relation ORDER BY name"
    ),
    columns: with_relations!(
        "
        SELECT r.name, concat_ws(' ', a.attname, format_type(a.atttypid, a.atttypmod),
            CASE WHEN a.attnotnull THEN 'NOT NULL' END,
            CASE WHEN a.attidentity <> '' THEN 'IDENTITY' END,
            CASE WHEN a.attgenerated <> '' THEN 'GENERATED AS ' ELSE 'DEFAULT ' END
                || pg_get_expr(d.adbin, d.adrelid))
        FROM relation r JOIN pg_attribute a ON a.attrelid = r.oid
        LEFT JOIN pg_attrdef d ON d.adrelid = r.oid AND d.adnum = a.attnum
        WHERE r.name IN ({tables}) AND a.attnum > 0 AND NOT a.attisdropped
        ORDER BY r.name, a.attnum"
    ),
    indexes: with_relations!(
        "
        SELECT r.name, concat_ws(' ',
            CASE WHEN i.indisprimary THEN 'PRIMARY KEY' WHEN i.indisunique THEN 'UNIQUE' END,
            CASE WHEN NOT i.indisprimary THEN c.relname END,
            regexp_replace(pg_get_indexdef(i.indexrelid), '^.*? USING (btree (?=[(])|(?!btree ))', ''))
        FROM relation r JOIN pg_index i ON i.indrelid = r.oid
        JOIN pg_class c ON c.oid = i.indexrelid
        WHERE r.name IN ({tables}) ORDER BY r.name, NOT i.indisprimary, c.relname"
    ),
    foreign_keys: with_relations!(
        "
        SELECT r.name, regexp_replace(pg_get_constraintdef(k.oid), '^FOREIGN KEY ', '')
        FROM relation r JOIN pg_constraint k ON k.conrelid = r.oid
        WHERE r.name IN ({tables}) AND k.contype = 'f' AND k.conparentid = 0
        ORDER BY r.name, k.conname"
    ),
};
