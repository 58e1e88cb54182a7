//! The `db` tool, on each of the four engines.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::harness::{Berth, Engine, assert_has, stdout};
use crate::service::{NATIVE, link};

/// A site whose database has the tables `authors` and `books`.
struct App {
    berth: Berth,
    root: PathBuf,
}

impl App {
    fn new(engine: Engine, database: &str) -> Self {
        let berth = Berth::with_config(engine, NATIVE);
        let root = link(&berth, "library");
        let app = Self { berth, root };
        assert_has(&app.fails(&["tables"])["fix"], "db set");
        app.ok(&["set", database]);
        app.write("CREATE TABLE authors (id integer PRIMARY KEY, name varchar(40) NOT NULL)");
        app.write("CREATE UNIQUE INDEX by_name ON authors (name)");
        app.write(
            "CREATE TABLE books (author integer, pages integer DEFAULT 7,
                FOREIGN KEY (author) REFERENCES authors (id) ON DELETE CASCADE)",
        );
        let inserted = app.write("INSERT INTO authors VALUES (1, 'Ann'), (2, 'Bo'), (3, 'Cy')");
        assert_eq!(inserted["affected"], 3);
        app
    }

    #[track_caller]
    fn ok(&self, arguments: &[&str]) -> Value {
        self.berth.ok(&self.root, &[&["db"], arguments].concat())
    }

    #[track_caller]
    fn fails(&self, arguments: &[&str]) -> Value {
        self.berth.fails(&self.root, &[&["db"], arguments].concat())
    }

    #[track_caller]
    fn write(&self, sql: &str) -> Value {
        self.ok(&["query", sql, "--write"])
    }

    #[track_caller]
    fn row(&self, sql: &str, params: Value) -> Value {
        self.ok(&["query", sql, "--params", &params.to_string()])["rows"][0].take()
    }

    /// Each cell is a column's type, a parameter to store in it, and what must come back.
    fn round_trip(&self, placeholder: fn(usize) -> String, cells: &[(&str, Value, Value)]) {
        let numbered = || cells.iter().zip(1..);
        let columns: Vec<_> = numbered().map(|(cell, n)| format!("c{n} {}", cell.0)).collect();
        let marks: Vec<_> = numbered().map(|(_, n)| placeholder(n)).collect();
        let params: Value = cells.iter().map(|cell| cell.1.clone()).collect();
        self.write(&format!("CREATE TABLE kinds ({})", columns.join(", ")));
        let insert = format!("INSERT INTO kinds VALUES ({})", marks.join(", "));
        self.ok(&["query", &insert, "--write", "--params", &params.to_string()]);
        let expected: Value = cells.iter().map(|cell| cell.2.clone()).collect();
        assert_eq!(self.row("SELECT * FROM kinds", json!([])), expected);

        let find = format!("SELECT name FROM authors WHERE id = {}", placeholder(1));
        assert_eq!(self.row(&find, json!([2])), json!(["Bo"]));
        assert_has(&self.fails(&["query", &find])["error"], "parameter");
    }

    fn refuses_writes(&self, peculiar: &[&str]) {
        assert_has(&self.fails(&["query", "DELETE FROM authors"])["fix"], "`write`");
        let everywhere = [
            "/* SELECT */ UPDATE authors SET id = id + 10",
            "SELECT 1; DELETE FROM authors",
            "COMMIT; DELETE FROM authors",
            "DROP TABLE books",
            "CREATE TABLE copy AS SELECT * FROM authors",
        ];
        for sql in everywhere.iter().chain(peculiar) {
            self.fails(&["query", sql]);
        }
        let left = "SELECT 'DELETE', count(*), max(id) FROM authors;";
        assert_eq!(self.row(left, json!([])), json!(["DELETE", 3, 3]));
    }

    fn describes_itself(&self) {
        let authors = self.ok(&["schema", "authors"])["tables"][0].take();
        assert_has(&authors["columns"], "(40) NOT NULL");
        assert_eq!(authors["indexes"], "PRIMARY KEY (id)\nUNIQUE by_name (name)");
        let books = self.ok(&["schema", "b*"])["tables"][0].take();
        assert_has(&books["columns"], "DEFAULT 7");
        assert_eq!(books["foreign_keys"], "(author) REFERENCES authors(id) ON DELETE CASCADE");

        self.write("CREATE VIEW names AS SELECT name FROM authors");
        assert_eq!(self.ok(&["tables", "names"])["tables"][0]["type"], "view");
        assert_has(&self.fails(&["schema", "x' OR '1"])["fix"], "db tables");
        assert!(self.ok(&["list"])["databases"][0]["bytes"].as_u64().unwrap() > 0);
        assert_eq!(self.ok(&["create"]), self.ok(&["create"]));
    }

    fn bounds_answers(&self, huge_text: &str, endless: &str) {
        let two = self.ok(&["query", "SELECT id FROM authors ORDER BY id", "--limit", "2"]);
        assert_eq!([&two["rows"], &two["truncated"]], [&json!([[1], [2]]), &json!(true)]);
        let none = self.ok(&["query", "SELECT id, name FROM authors WHERE id = 0"]);
        assert_eq!(none, json!({ "columns": ["id", "name"], "rows": [] }));

        let sql = format!("SELECT id, {huge_text} AS huge FROM authors");
        let huge = self.ok(&["query", &sql]);
        assert_has(&huge["rows"][2][1], "… [1000000 bytes]");
        assert_has(&huge["notes"], "were cut");
        let text = stdout(self.berth.command(&self.root).args(["db", "query", &sql]));
        assert!(text.len().max(huge.to_string().len()) < 24_000, "{}", text.len());

        assert_eq!(self.fails(&["query", endless, "--timeout-seconds", "1"])["kind"], "timeout");
        assert_has(&self.fails(&["query", "SELECT * FROM nowhere"])["error"], "nowhere");
    }

    /// The database has the tables `t1` to `t500`.
    fn pages_through_500_tables(&self) {
        for action in ["schema", "tables"] {
            let (mut names, mut offset) = (std::collections::BTreeSet::new(), json!(0));
            while !offset.is_null() {
                let mut page = self.ok(&[action, "t*", "--offset", &offset.to_string()]);
                assert!(page.to_string().len() < 20_000);
                assert_has(&page["summary"], "500 tables");
                for table in page["tables"].as_array().unwrap() {
                    assert!(action == "tables" || table["columns"].is_string(), "{table}");
                    assert!(names.insert(table["name"].to_string()));
                }
                offset = page["next_offset"].take();
            }
            assert_eq!(names.len(), 500);
        }
    }
}

const AWKWARD: &str = "it's \\ \"é🚀\"; -- $1 ?\n";

fn same(kind: &str, value: Value) -> (&str, Value, Value) {
    (kind, value.clone(), value)
}

fn mysql_family(engine: Engine, service: &str, peculiar: &[&str]) -> App {
    let app = App::new(engine, service);
    app.round_trip(
        |_| "?".into(),
        &[
            same("text", json!(AWKWARD)),
            same("text", json!(null)),
            ("bigint", json!(i64::MIN), json!(i64::MIN.to_string())),
            ("bigint unsigned", json!(u64::MAX), json!(u64::MAX.to_string())),
            same("decimal(30, 4)", json!("12345678901234567890.1200")),
            same("float", json!(0.1)),
            ("boolean", json!(true), json!(1)),
            same("date", json!("2030-01-02")),
            same("datetime", json!("2030-01-02 00:00:00")),
            same("datetime(3)", json!("2030-01-02 03:04:05.060")),
            same("time", json!("-100:00:01")),
            same("year", json!(2030)),
            ("json", json!(["é"]), json!("[\"é\"]")),
            same("enum('a', 'b')", json!("b")),
            same("varchar(9) COLLATE utf8mb4_bin", json!("é")),
            ("blob", json!("\u{0}\u{1b}"), json!("0x001b")),
            ("bit(8)", json!(5), json!("0x05")),
        ],
    );
    app.write(
        "CREATE FUNCTION wipe() RETURNS int DETERMINISTIC BEGIN DELETE FROM authors; RETURN 1; END",
    );
    app.write(
        "CREATE PROCEDURE tidy() BEGIN
            COMMIT; SET SESSION TRANSACTION READ WRITE; DELETE FROM authors; COMMIT; SELECT 1; END",
    );
    let family = ["SELECT wipe()", "CALL tidy()", "TRUNCATE books", "SET autocommit = 1"];
    app.refuses_writes(&[&family, peculiar].concat());
    for sql in [
        "SHOW CREATE TABLE books",
        "SHOW TABLES",
        "DESCRIBE books",
        "EXPLAIN SELECT * FROM books",
        "/* why */ (SELECT 1) UNION (SELECT 2)",
    ] {
        assert!(app.row(sql, json!([])).is_array(), "{sql}");
    }
    app.describes_itself();
    app.bounds_answers("REPEAT('x', 1000000)", "SELECT SLEEP(60)");
    app
}

#[test]
fn mariadb() {
    let peculiar = [
        "DELETE FROM authors RETURNING id",
        "ANALYZE DELETE FROM authors",
        "SET STATEMENT tx_read_only = 0 FOR DELETE FROM authors RETURNING id",
        "EXECUTE IMMEDIATE 'DELETE FROM authors'",
    ];
    let app = mysql_family(Engine::Podman, "mariadb", &peculiar);
    app.write(
        "BEGIN NOT ATOMIC FOR n IN 1..500 DO EXECUTE IMMEDIATE
            CONCAT('CREATE TABLE t', n, ' (id int PRIMARY KEY, title varchar(80)) ENGINE = MEMORY');
        END FOR; END",
    );
    app.pages_through_500_tables();
}

#[test]
fn mysql() {
    let peculiar = [
        "WITH a AS (SELECT 1) DELETE FROM authors",
        "EXPLAIN ANALYZE DELETE authors FROM authors, authors AS other",
    ];
    mysql_family(Engine::Docker, "mysql", &peculiar);
}

#[test]
fn postgres() {
    let app = App::new(Engine::Docker, "postgres");
    app.round_trip(
        |position| format!("${position}"),
        &[
            same("text", json!(AWKWARD)),
            same("text", json!(null)),
            ("bigint", json!(i64::MAX), json!(i64::MAX.to_string())),
            same("numeric", json!("12345678901234567890.1200")),
            same("real", json!(0.1)),
            same("double precision", json!("-Infinity")),
            same("boolean", json!(false)),
            same("date", json!("2030-01-02")),
            ("timestamptz", json!("2030-01-02 03:04:05.06+02"), json!("2030-01-02 01:04:05.06+00")),
            same("interval", json!("1 day 02:00:00")),
            ("jsonb", json!({ "a": ["é"] }), json!("{\"a\": [\"é\"]}")),
            same("uuid", json!("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11")),
            same("integer[]", json!("{1,NULL,3}")),
            ("bytea", json!("\\x00ff"), json!("0x00ff")),
        ],
    );
    app.write("CREATE SEQUENCE counter");
    app.refuses_writes(&[
        "WITH d AS (DELETE FROM authors RETURNING 1) SELECT * FROM d",
        "EXPLAIN ANALYZE DELETE FROM authors",
        "SELECT nextval('counter')",
        "SELECT set_config('transaction_read_only', 'off', false)",
        "DO $$ BEGIN COMMIT; DELETE FROM authors; END $$",
    ]);
    assert!(app.row("EXPLAIN ANALYZE SELECT * FROM books", json!([])).is_array());
    app.describes_itself();
    app.write("CREATE SCHEMA audit CREATE TABLE \"Log\" (at date)");
    assert_eq!(app.ok(&["schema", "audit.Log"])["tables"][0]["columns"], "at date");
    app.bounds_answers("repeat('x', 1000000)", "SELECT pg_sleep(60)");
    app.write(
        "DO $$ BEGIN FOR n IN 1..500 LOOP
            EXECUTE format('CREATE TABLE t%s (id int, title varchar(80))', n);
        END LOOP; END $$",
    );
    app.pages_through_500_tables();
}

#[test]
fn sqlite() {
    let app = App::new(Engine::None, "sqlite");
    app.round_trip(
        |_| "?".into(),
        &[
            same("text", json!(AWKWARD)),
            same("text", json!(null)),
            ("integer", json!(9_007_199_254_740_993_i64), json!("9007199254740993")),
            same("real", json!(0.1)),
            ("boolean", json!(true), json!(1)),
        ],
    );
    assert_eq!(app.row("SELECT x'00ff'", json!([])), json!(["0x00ff"]));
    let outside = app.berth.user_home().join("copy.sqlite");
    let vacuum = format!("VACUUM INTO '{}'", outside.display());
    app.refuses_writes(&["DELETE FROM authors RETURNING id", "PRAGMA user_version = 3", &vacuum]);
    app.fails(&["query", &vacuum, "--write"]);
    assert!(!outside.exists());
    app.describes_itself();
    app.bounds_answers(
        "hex(zeroblob(500000))",
        "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n",
    );

    let columns: Vec<_> = (0..1500).map(|n| format!("a_long_column_name_{n} text")).collect();
    app.write(&format!("CREATE TABLE wide ({})", columns.join(", ")));
    assert_has(&app.ok(&["schema", "wide"])["tables"][0]["columns"], " more: ");
    assert_has(&app.fails(&["set", "redis"])["fix"], "sqlite, mariadb, mysql, postgres.");
}

#[test]
fn a_server_that_berth_does_not_manage_is_read_only_until_a_person_allows_more() {
    let owner = App::new(Engine::Podman, "postgres");
    let settings = std::fs::read_to_string(owner.root.join(".env")).unwrap();
    let berth = Berth::with_config(Engine::None, NATIVE);
    let root = link(&berth, "guest");
    std::fs::write(root.join(".env"), settings).unwrap();
    let guest = App { berth, root };

    assert_eq!(guest.row("SELECT count(*) FROM authors", json!([])), json!([3]));
    let delete = ["query", "DELETE FROM authors", "--write", "--confirm"];
    for arguments in [&delete[..], &["create"]] {
        assert_has(&guest.fails(arguments)["kind"], "consent");
    }
    guest.berth.configure("allow = [\"native\", \"external-database\"]\n");
    assert_eq!(guest.ok(&delete)["affected"], 3);
    assert_eq!(guest.ok(&["create"])["databases"], json!(["library", "library_testing"]));
    assert_has(&guest.fails(&["create", "another"])["error"], "permission denied");
}
