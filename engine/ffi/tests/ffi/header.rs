//! The header and the C# bindings keep up with the source.

use std::path::{Path, PathBuf};

fn file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

#[test]
fn the_header_is_current() {
    let bindings = cbindgen::Builder::new()
        .with_config(cbindgen::Config::from_file(file("cbindgen.toml")).unwrap())
        .with_src(file("../gamelib/src/table.rs"))
        .with_src(file("src/lib.rs"))
        .generate()
        .unwrap();
    if std::env::var_os("LAGSTORM_WRITE_HEADER").is_some() {
        bindings.write_to_file(file("include/lagstorm.h"));
    }
    let mut written = Vec::new();
    bindings.write(&mut written);
    let kept = std::fs::read_to_string(file("include/lagstorm.h")).unwrap();
    assert!(kept.lines().eq(str::from_utf8(&written).unwrap().lines()), "run `just header`");
}

/// The header's declarations, one after another with no comments.
fn declarations() -> String {
    let header = std::fs::read_to_string(file("include/lagstorm.h")).unwrap();
    let code = header.lines().map(str::trim).filter(|line| !line.starts_with(['/', '*', '#']));
    code.collect::<Vec<_>>().join(" ")
}

/// The words between the braces that follow `start`, in lower case and with no underscores.
fn words_in(text: &str, start: &str) -> Vec<String> {
    let after = text.split_once(start).unwrap_or_else(|| panic!("there is no `{start}`")).1;
    let body = after.split(['{', '}']).nth(1).unwrap();
    body.split([',', ';']).map(|it| it.trim().to_lowercase().replace('_', "")).collect()
}

#[test]
fn the_csharp_bindings_have_every_function_field_and_value() {
    let (header, csharp) =
        (declarations(), std::fs::read_to_string(file("csharp/Native.cs")).unwrap());
    let words = header.split(|c: char| !c.is_alphanumeric() && c != '_');
    let functions: Vec<_> = words.filter(|word| word.starts_with("lagstorm_")).collect();
    assert!(functions.len() > 20);
    for function in functions.iter().filter(|name| **name != "lagstorm_game") {
        assert!(csharp.contains(&format!(" {function}(")), "{function}");
    }

    let names_after =
        |keyword| header.split(keyword).skip(1).map(|it| it.split([' ', ';']).next().unwrap());
    let last_word = |text: &str| text.rsplit([' ', '*']).next().unwrap().to_owned();
    for name in
        names_after("typedef struct Lagstorm").filter(|it| !["Session", "Replay"].contains(it))
    {
        // Of a pointer to a function, only the name is wanted.
        let body = header.split_once(&format!("struct Lagstorm{name} {{")).unwrap().1;
        let fields = body.split('}').next().unwrap().split(';');
        let field = |it: &str| last_word(it.split(')').next().unwrap()).replace('_', "");
        let theirs = words_in(&csharp, &format!("struct {name}\n"));
        let theirs: Vec<_> = theirs.iter().map(|it| last_word(it)).collect();
        assert_eq!(theirs, fields.map(field).collect::<Vec<_>>(), "{name}");
    }
    for name in names_after("typedef enum Lagstorm") {
        let prefix = format!("lagstorm{}", name.to_lowercase());
        let ours = words_in(&header, &format!("enum Lagstorm{name} "));
        let ours: Vec<_> = ours.iter().filter_map(|it| it.strip_prefix(&prefix)).collect();
        let mut theirs = words_in(&csharp, &format!("enum {name}"));
        theirs.retain(|it| !it.is_empty());
        assert_eq!(theirs, ours, "{name}");
    }
}

/// A field that was added in a struct's last padding would not change its size.
#[test]
#[cfg(target_pointer_width = "64")]
fn structs_keep_their_released_sizes_and_end_with_no_padding() {
    use lagstorm_ffi::*;
    use lagstorm_gamelib::{LagstormGame, LagstormSetup, Prefixed};

    fn check<T: Prefixed>(released: usize) {
        assert_eq!((T::FIRST_SIZE, released % align_of::<T>()), (released, 0), "{}", T::NAME);
    }
    check::<LagstormConfig>(144);
    check::<LagstormEvent>(40);
    check::<LagstormGame>(104);
    check::<LagstormLinkStats>(40);
    check::<LagstormPeer>(56);
    check::<LagstormSetup>(40);
    check::<LagstormStats>(104);
    check::<LagstormVerification>(32);
}
