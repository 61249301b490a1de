//! Schedules of the `transform` dialect, which are carried in custom form without being understood.

use super::*;

impl Parser<'_> {
    /// The rest of an op whose name has been read, as lines without comments, indented by their brackets.
    #[cold]
    pub(crate) fn schedule(&mut self, name: &str) -> Parsed<OpKind> {
        let (mut lines, mut line, mut open) = (Vec::new(), String::from(name), Vec::new());
        loop {
            let starts_line = self.text[self.end..self.at].contains(['\n', '\r']);
            let is_over =
                self.at == self.text.len() || self.peek() == b'}' || starts_line && self.starts_op();
            match (open.last(), self.peek()) {
                (None, _) if is_over => break,
                (Some(&at), _) if self.at == self.text.len() => {
                    return self.error_at(at, "this bracket is not closed");
                }
                (_, b'(' | b'[' | b'{') if open.len() > self.limits.nesting => {
                    return self.past_limit(Limit::Nesting);
                }
                (last, close @ (b')' | b']' | b'}')) => match last.map(|&at| (self.byte(at), close)) {
                    Some((b'(', b')') | (b'[', b']') | (b'{', b'}')) => _ = open.pop(),
                    _ => {
                        return self
                            .error_at(self.at, format!("this `{}` matches no bracket", char::from(close)));
                    }
                },
                _ => {}
            }
            if starts_line {
                lines.push(std::mem::replace(&mut line, "  ".repeat(open.len())));
            } else if self.end < self.at {
                line.push(' ');
            }
            open.extend(matches!(self.peek(), b'(' | b'[' | b'{').then_some(self.at));
            let end = if self.peek() == b'"' {
                self.string_end(self.at)?
            } else {
                self.text.ceil_char_boundary(self.at + 1)
            };
            line.push_str(self.take_to(end));
        }
        lines.push(line);
        Ok(UnknownOp { lines, ..UnknownOp::new(name) }.into())
    }

    /// Whether a line that starts here is something new, and not more of an op's header.
    fn starts_op(&self) -> bool {
        let word = &self.text[self.at..self.scan(self.at, continues_word)];
        let defines_alias = matches!(self.peek(), b'#' | b'!')
            && self.byte(self.scan(self.name_end(self.at), |byte| byte == b' ')) == b'=';
        matches!(self.peek(), b'%' | b'"' | b'^')
            || self.sees("{-#")
            || defines_alias
            || word.contains('.')
            || definition_of(word).is_some()
    }
}

impl Printer<'_> {
    pub(crate) fn carried_lines(&mut self, lines: &[String]) {
        put!(self, *lines[0]);
        for line in lines.iter().skip(1).take(if self.omits_regions { 0 } else { lines.len() }) {
            self.new_line();
            put!(self, **line);
        }
    }
}
