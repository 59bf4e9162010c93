//! The user's own RTI, through `bridge.cpp`.

use super::model::{Class, Values, XML};
use super::{Called, Heard, Hla, Rti};
use std::ffi::{CStr, CString, c_char, c_void};
use std::io::Write;

#[repr(C)]
struct Bytes {
    /// Null for a parameter that was not given.
    data: *const u8,
    length: usize,
}

/// A class of -1 is a request for attributes.
type Receive = extern "C" fn(heard: &mut Vec<Heard>, class: i32, values: *const Bytes, count: usize);

// Each gives null, or an error that lasts until the next call. None lets an exception out, or keeps a pointer.
unsafe extern "C" {
    safe fn warpball_hla_new() -> *mut c_void;
    fn warpball_hla_join(
        link: *mut c_void,
        address: *const c_char,
        federation: *const c_char,
        model: *const c_char,
        time: &mut f64,
    ) -> *const c_char;
    fn warpball_hla_declare(
        link: *mut c_void,
        is_object: bool,
        is_received: bool,
        name: *const c_char,
        fields: *const c_char,
    ) -> *const c_char;
    fn warpball_hla_send(
        link: *mut c_void,
        class: i32,
        id: u32,
        values: *const Bytes,
        count: usize,
        time: f64,
    ) -> *const c_char;
    fn warpball_hla_delete(link: *mut c_void, id: u32, time: f64) -> *const c_char;
    fn warpball_hla_advance(link: *mut c_void, time: f64) -> *const c_char;
    fn warpball_hla_poll(link: *mut c_void, receive: Receive, heard: *mut c_void) -> *const c_char;
    fn warpball_hla_free(link: *mut c_void);
}

pub struct Native {
    link: *mut c_void,
    first_time: f64,
}

/// # Safety
/// `error` is what a function of the bridge has just returned.
unsafe fn checked(error: *const c_char) -> Called {
    // SAFETY: it is then null, or text that ends in a zero.
    if error.is_null() { Ok(()) } else { Err(unsafe { CStr::from_ptr(error) }.to_string_lossy().into_owned()) }
}

fn c_text(text: &str) -> Called<CString> {
    CString::new(text).map_err(|error| error.to_string())
}

extern "C" fn receive(heard: &mut Vec<Heard>, class: i32, values: *const Bytes, count: usize) {
    // SAFETY: the bridge gives `count` values, each null or of its length, which last for this call.
    let value = |index: usize| unsafe {
        let Bytes { data, length } = *values.add(index);
        (!data.is_null()).then(|| std::slice::from_raw_parts(data, length).to_vec())
    };
    let class = usize::try_from(class).ok().and_then(|class| Class::ALL.get(class));
    heard.push(class.map_or(Heard::Request, |&class| Heard::Order(class, (0..count).map(value).collect())));
}

// SAFETY of every call below: `link` is from `warpball_hla_new`, stays on one thread and is freed only by `drop`. The other
// pointers outlive the call.
impl Native {
    pub fn join(settings: &Hla) -> Called<Native> {
        // An RTI reads the object model from a file.
        let path =
            std::env::temp_dir().join(format!("warpball-{:016x}.xml", getrandom::u64().map_err(|it| it.to_string())?));
        let [address, federation, model] =
            [&settings.address, &settings.federation, &*path.to_string_lossy()].map(c_text);
        let (address, federation, model) = (address?, federation?, model?);
        let written = std::fs::File::create_new(&path).and_then(|mut file| file.write_all(XML.as_bytes()));
        written.map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        let mut rti = Native { link: warpball_hla_new(), first_time: 0.0 };
        let joined = unsafe {
            checked(warpball_hla_join(
                rti.link,
                address.as_ptr(),
                federation.as_ptr(),
                model.as_ptr(),
                &mut rti.first_time,
            ))
        };
        let _ = std::fs::remove_file(&path);
        joined?;
        for class in Class::ALL {
            let (name, fields) = (c_text(&class.name())?, c_text(&class.fields().collect::<Vec<_>>().join(" "))?);
            unsafe {
                checked(warpball_hla_declare(
                    rti.link,
                    class.is_object(),
                    class.is_received(),
                    name.as_ptr(),
                    fields.as_ptr(),
                ))
            }?;
        }
        Ok(rti)
    }
}

impl Rti for Native {
    fn first_time(&self) -> f64 {
        self.first_time
    }

    fn send(&mut self, class: Class, id: u32, values: &Values, time: f64) -> Called {
        let values: Vec<_> = values.iter().map(|value| Bytes { data: value.as_ptr(), length: value.len() }).collect();
        unsafe { checked(warpball_hla_send(self.link, class as i32, id, values.as_ptr(), values.len(), time)) }
    }

    fn delete(&mut self, id: u32, time: f64) -> Called {
        unsafe { checked(warpball_hla_delete(self.link, id, time)) }
    }

    fn advance(&mut self, time: f64) -> Called {
        unsafe { checked(warpball_hla_advance(self.link, time)) }
    }

    fn poll(&mut self) -> Called<Vec<Heard>> {
        let mut heard: Vec<Heard> = Vec::new();
        unsafe { checked(warpball_hla_poll(self.link, receive, (&raw mut heard).cast())) }.map(|()| heard)
    }
}

impl Drop for Native {
    fn drop(&mut self) {
        unsafe { warpball_hla_free(self.link) }
    }
}
