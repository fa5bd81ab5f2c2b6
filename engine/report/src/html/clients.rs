//! A run's server, clients and links, in authority mode.

use lagstorm_chaos::RunReport;
use maud::{Markup, html};

use crate::clients::{self, Client, Table};
use crate::printable;
use crate::results::story;

pub(super) fn clients(run: &RunReport) -> Markup {
    let clients = Client::all_of_run(run);
    html! {
        @for server in run.peers.iter().filter(|peer| peer.client.is_none()) {
            @let sent = run.links.iter().filter(|link| link.from == server.name);
            @let kbit: f64 = sent.map(|link| link.bits_per_second as f64 / 1000.0).sum();
            h4 { "Server" }
            p {
                (format!("It reached frame {}, and sent {kbit:.1} kbit/s in all. ", server.confirmed_frame))
                span.faint { (printable(&story(server).unwrap_or_default())) }
            }
        }
        h4 { "Clients" }
        (table(&clients::play(&clients)))
        h4 { "Links, up to the server and down from it" }
        (table(&clients::links(&clients)))
    }
}

fn table(Table { headings, rows, caption }: &Table) -> Markup {
    html! {
        @if let Some(caption) = caption { p.faint { (caption) " All are in runs.csv and report.json." } }
        div.scroll { table {
            tr { th.text { "client" } @for it in headings { th { (it) } } th {} }
            @for row in rows {
                tr {
                    th.text { (row.name) }
                    @for figure in &row.figures { td { (figure) } }
                    td."text"."faint" { (printable(&row.story)) }
                }
            }
        } }
    }
}
