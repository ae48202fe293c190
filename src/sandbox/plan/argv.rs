/// No argument can hold a NUL.
pub fn argv<const N: usize>(words: [&str; N]) -> Vec<String> {
    words.map(|word| word.replace('\0', "")).into()
}
