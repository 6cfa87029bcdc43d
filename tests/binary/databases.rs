//! Wipes that a project's files lead to. `fixtures/commands/data.txt` has the cases that need none.

use crate::tasks::{assert_verdicts, project};

const RESET: &str = "from app import db\r\n\r\ndef main():\r\n    db.drop_all()\r\n\r\nmain()\r\n";

#[test]
fn a_script_is_judged_by_where_its_database_is() {
    let seed = "async function main() {\n  await prisma.user.deleteMany()\n}\nmain()\n";
    let copy = "import sqlalchemy as sa\nengine = sa.create_engine('sqlite:///:memory:')\n\
        with engine.begin() as c:\n    c.execute(sa.text('DROP TABLE t'))\n";
    let world = project(&[
        ("reset.py", RESET),
        ("tests/test_db.py", RESET),
        ("seed.ts", seed),
        ("copy.py", copy),
        ("file.py", &copy.replace(":memory:", "shop.db")),
        ("unused.py", "def reset():\n    db.drop_all()\n"),
    ]);
    let silent = "allow python3 tests/test_db.py && python3 copy.py && python3 unused.py";
    assert_verdicts(&world, silent);
    assert_verdicts(&world, "ask python3 reset.py\nask npx tsx seed.ts\nask python3 file.py");

    world.file(".env", "DATABASE_URL=postgres://db.example.com/shop\n");
    assert_verdicts(&world, silent);
    assert_verdicts(
        &world,
        "deny python3 reset.py
        deny npx tsx seed.ts
        deny rails db:reset
        deny source .env && psql $DATABASE_URL -c 'DROP TABLE users'
        deny npx prisma migrate diff --shadow-database-url $DATABASE_URL
        ask  python3 file.py",
    );

    world.file(".env", "DATABASE_URL=postgres://localhost/shop_test\n");
    assert_verdicts(&world, "allow python3 reset.py && npx tsx seed.ts");
}

#[test]
fn a_task_in_the_projects_container_is_followed() {
    let scripts = r#"{ "scripts": { "db:reset": "npm run wipe", "wipe": "prisma migrate reset -f",
        "build": "rm -rf dist && tsc" } }"#;
    assert_verdicts(
        &project(&[("package.json", scripts), ("Makefile", "fresh:\n\trails db:drop\n")]),
        "ask   docker compose run --rm web npm run db:reset
        ask   docker compose exec -w /app web make fresh
        deny  docker compose exec -e NODE_ENV=production web yarn db:reset
        allow docker compose exec web npm run build
        allow docker run --rm node npm run db:reset",
    );
}
