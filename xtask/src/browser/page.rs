//! What a person does with a page, and sees on it.

use std::path::Path;
use std::time::Duration;
use std::{fs, thread};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::Browser;
use crate::Result;

impl Browser {
    /// A browser that reports errors and requests, in a window of a desktop's size.
    pub fn watching(program: &str) -> Result<Browser> {
        let mut browser = Browser::start(program)?;
        for domain in ["Runtime", "Network", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}))?;
        }
        browser.resize(1440, 900).map(|()| browser)
    }

    pub fn resize(&mut self, width: u32, height: u32) -> Result<()> {
        let screen = json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", screen).map(drop)
    }

    /// Loads `address` anew, even if it differs from the present one only after its `#`.
    pub fn open(&mut self, address: &str) -> Result<()> {
        // Once this text is there, nothing can be read off the last page.
        self.call("Page.navigate", json!({ "url": "data:text/html,<p id=between>blank" }))?;
        self.expect("#between", "blank")?;
        self.call("Page.navigate", json!({ "url": address })).map(drop)
    }

    pub fn type_in(&mut self, text: &str) -> Result<()> {
        self.call("Input.insertText", json!({ "text": text })).map(drop)
    }

    pub fn screenshot(&mut self, path: &Path) -> Result<()> {
        let image = self.call("Page.captureScreenshot", json!({}))?;
        Ok(fs::write(path, BASE64_STANDARD.decode(image["data"].as_str().ok_or("no screenshot")?)?)?)
    }

    /// No script failed, and nothing was fetched but pages, and files from the address `home`.
    pub fn was_quiet(&self, home: Option<&str>) -> Result<()> {
        let noise = self.events.iter().find(|event| match event["method"].as_str() {
            Some("Network.requestWillBeSent") => {
                let address = event["params"]["request"]["url"].as_str().unwrap_or_default();
                event["params"]["type"] != "Document"
                    && !address.starts_with("data:")
                    && home.is_none_or(|home| !address.starts_with(home))
            }
            method => matches!(method, Some("Runtime.exceptionThrown" | "Log.entryAdded")),
        });
        noise.map_or(Ok(()), |event| Err(format!("the browser reports {event:#}").into()))
    }

    pub fn text(&mut self, selector: &str) -> Result<String> {
        let value = self.evaluate(&format!("document.querySelector({})?.innerText", json!(selector)))?;
        Ok(value.as_str().unwrap_or_default().to_owned())
    }

    pub fn holds(&mut self, condition: &str) -> Result<()> {
        let holds = self.evaluate(condition)? == true;
        holds.then_some(()).ok_or_else(|| format!("this does not hold: {condition}").into())
    }

    /// Chooses an option of a menu with the keyboard.
    pub fn select(&mut self, menu: &str, option: &str) -> Result<()> {
        let script = format!(
            "document.getElementById('{menu}').focus(); [...document.activeElement.options].filter(it => !it.disabled).findIndex(option => option.text.replace(/ +\\(.*/, '') === {})",
            json!(option)
        );
        let index =
            self.evaluate(&script)?.as_u64().ok_or_else(|| format!("{menu} has no option {option}"))?;
        self.press(&["Home"])?;
        self.press(&vec!["ArrowDown"; index as usize])
    }

    /// Waits until the element that `selector` finds has `text` in it.
    pub fn expect(&mut self, selector: &str, text: &str) -> Result<()> {
        let mut found = String::new();
        for _ in 0..1200 {
            found = self.text(selector)?;
            let inside_number =
                |at: usize| text.starts_with(char::is_numeric) && found[..at].ends_with(char::is_numeric);
            if found.match_indices(text).any(|(at, _)| !inside_number(at)) {
                return Ok(());
            }
            thread::sleep(Duration::from_millis(50));
        }
        let thrown = self.events.iter().find(|event| event["method"] == "Runtime.exceptionThrown");
        let cause = thrown.map(|event| format!("\nthe browser reports {event:#}")).unwrap_or_default();
        Err(format!("{selector} should show `{text}`, but shows `{found}`{cause}").into())
    }
}
