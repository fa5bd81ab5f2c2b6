mod as_played;
mod journal;
