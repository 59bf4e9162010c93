//! With the feature `hla`, compiles the bridge against the user's RTI. See docs/hla.md.

fn main() {
    println!("cargo::rerun-if-changed=src/live/hla/bridge.cpp");
    #[cfg(feature = "hla")]
    link_rti();
}

#[cfg(feature = "hla")]
fn link_rti() {
    let setting = |name: &str| {
        println!("cargo::rerun-if-env-changed={name}");
        std::env::var(name).ok()
    };
    let (Some(headers), Some(libraries)) = (setting("RTI_INCLUDE"), setting("RTI_LIB")) else {
        // Clippy links nothing, so it can check the Rust where there is no RTI.
        if setting("CLIPPY_ARGS").is_none() {
            println!(
                "cargo::error=the feature `hla` needs RTI_INCLUDE, the folder that holds RTI/, and RTI_LIB, that of the libraries"
            );
        }
        return;
    };
    cc::Build::new()
        .cpp(true)
        .std("c++14")
        .warnings(false)
        .include(headers)
        .file("src/live/hla/bridge.cpp")
        .compile("hla_bridge");
    println!("cargo::rustc-link-search=native={libraries}");
    for name in setting("RTI_LIBRARIES").as_deref().unwrap_or("rti1516e fedtime1516e").split_whitespace() {
        println!("cargo::rustc-link-lib={name}");
    }
    if std::env::var_os("CARGO_CFG_UNIX").is_some() {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{libraries}");
    }
}
