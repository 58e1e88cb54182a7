//! Cuts a result down to what an assistant can afford to read.

use serde_json::Value;

/// Room for the note that says what was cut.
const NOTE: usize = 600;

/// Shortens the largest parts of `result` until its JSON is at most `limit` bytes, and says so in
/// its `cut` member.
pub fn fit(result: &mut Value, limit: usize) {
    let whole = size(result);
    if whole <= limit {
        return;
    }
    shrink(result, limit - NOTE);
    result["cut"] = format!(
        "The whole result is {whole} bytes, over the limit of {limit}, so its longest texts and lists were cut \
         where marked. Ask for less, or run the same call in a shell as `berth <tool> <action> --json`."
    )
    .into();
}

fn size(value: &Value) -> usize {
    value.to_string().len()
}

fn shrink(value: &mut Value, budget: usize) {
    let current = size(value);
    if current <= budget {
        return;
    }
    match value {
        Value::String(text) => {
            // Escapes make some stretches of text dearer than others.
            let mut keep = budget / 2;
            *value = loop {
                let (head, tail) = (
                    text.floor_char_boundary(keep),
                    text.ceil_char_boundary(text.len().saturating_sub(keep)),
                );
                let cut = Value::from(format!(
                    "{}[… {} bytes left out …]{}",
                    &text[..head],
                    tail.saturating_sub(head),
                    &text[tail..]
                ));
                if size(&cut) <= budget || keep == 0 {
                    break cut;
                }
                keep = keep * 7 / 8;
            };
        }
        Value::Array(items) => {
            let mut room = budget.saturating_sub(48);
            items.iter_mut().take(1).for_each(|first| shrink(first, room));
            let fits =
                |item: &&Value| room.checked_sub(size(item) + 1).map(|left| room = left).is_some();
            let kept = items.iter().take_while(fits).count().max(1);
            if kept < items.len() {
                let left_out = items.drain(kept..).len();
                items.push(format!("[… {left_out} more left out …]").into());
            }
        }
        Value::Object(members) => {
            // The smallest members stay whole, and the rest share what is left.
            let mut room =
                budget.saturating_sub(current - members.values().map(size).sum::<usize>());
            let mut values: Vec<_> = members.values_mut().collect();
            values.sort_by_cached_key(|value| size(value));
            for (left, value) in (1..=values.len()).rev().zip(values) {
                shrink(value, (room / left).max(64));
                room = room.saturating_sub(size(value));
            }
            let mut room = budget.saturating_sub(2);
            members.retain(|key, value| {
                room.checked_sub(size(&key.as_str().into()) + size(value) + 2)
                    .map(|left| room = left)
                    .is_some()
            });
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn arbitrary(random: &mut fastrand::Rng, depth: u32) -> Value {
        let count = random.usize(..40 >> depth);
        match random.u32(..if depth < 3 { 4 } else { 2 }) {
            0 => random.i64(..).into(),
            1 => ["a", "é", "\"", "\u{1}", "🙂"][random.usize(..5)]
                .repeat(random.usize(..2000))
                .into(),
            2 => (0..count).map(|_| arbitrary(random, depth + 1)).collect(),
            _ => (0..count)
                .map(|index| (format!("key{index}"), arbitrary(random, depth + 1)))
                .collect(),
        }
    }

    #[test]
    fn any_result_fits() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..40 {
            let original = json!({ "exit_code": 3, "data": arbitrary(&mut random, 0) });
            let mut result = original.clone();
            fit(&mut result, 4000);
            assert!(size(&result) <= 4000, "{}", size(&result));
            assert_eq!(result["exit_code"], 3);
            assert_eq!(result.get("cut").is_none(), result == original);
        }
    }

    #[test]
    fn a_text_keeps_its_two_ends() {
        let mut result = json!({ "output": format!("start{}end", "x".repeat(100_000)) });
        fit(&mut result, 4000);
        let output = result["output"].as_str().unwrap();
        assert!(output.starts_with("start") && output.ends_with("end") && output.len() > 2500);
    }
}
