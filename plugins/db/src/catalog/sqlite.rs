//! SQLite's catalogue.

use super::Catalog;

pub const SQLITE: Catalog = Catalog {
    engine: "sqlite",
    placeholder: |position| format!("?{position}"),
    databases: "
        SELECT 'main' AS name, page_count * page_size AS bytes
        FROM pragma_page_count(), pragma_page_size()",
    tables: r"
        SELECT name, type FROM sqlite_master
        WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY name",
    columns: r#"
        SELECT m.name, trim(c.name || ' ' || c.type) || iif(c."notnull", ' NOT NULL', '')
            || coalesce(' DEFAULT ' || c.dflt_value, '') || iif(c.hidden > 1, ' GENERATED', '')
        FROM sqlite_master m, pragma_table_xinfo(m.name) c
        WHERE m.name IN ({tables}) AND m.type IN ('table', 'view') AND c.hidden <> 1
        ORDER BY m.name, c.cid"#,
    // An integer primary key is the row's id, which has no index.
    indexes: r#"
        SELECT m.name, 'PRIMARY KEY (' || group_concat(c.name, ', ' ORDER BY c.pk) || ')'
        FROM sqlite_master m, pragma_table_info(m.name) c
        WHERE m.name IN ({tables}) AND m.type = 'table' AND c.pk > 0 GROUP BY m.name
        UNION ALL
        SELECT m.name, iif(i."unique", 'UNIQUE ', '') || i.name || ' ('
            || group_concat(coalesce(c.name, 'expression'), ', ' ORDER BY c.seqno) || ')'
        FROM sqlite_master m, pragma_index_list(m.name) i, pragma_index_info(i.name) c
        WHERE m.name IN ({tables}) AND m.type = 'table' AND i.origin <> 'pk'
        GROUP BY m.name, i.name"#,
    foreign_keys: r#"
        SELECT m.name, '(' || group_concat(k."from", ', ' ORDER BY k.seq) || ') REFERENCES '
            || k."table" || coalesce('(' || group_concat(k."to", ', ' ORDER BY k.seq) || ')', '')
            || iif(k.on_delete IN ('RESTRICT', 'NO ACTION'), '', ' ON DELETE ' || k.on_delete)
        FROM sqlite_master m, pragma_foreign_key_list(m.name) k
        WHERE m.name IN ({tables}) AND m.type = 'table' GROUP BY m.name, k.id"#,
};
