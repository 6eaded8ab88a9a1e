//! Charminar Cafe, Hyderabad. The lesson: what a host can show is a resource, what the model
//! decides is a tool, and what the user starts is a prompt.
//!
//! `cargo run -p bookwheel-resources --example cafe`

use bookwheel_resources::prelude::*;
use parking_lot::Mutex;
use rmcp::model::{PromptMessage, Role};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Meal {
    Breakfast,
    Lunch,
    Dinner,
}

#[derive(Clone, Serialize)]
struct Item {
    item_id: &'static str,
    name: &'static str,
    rupees: u32,
    meals: &'static [Meal],
    portions_left: u32,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Status {
    Placed,
    Cancelled,
}

#[derive(Clone, Serialize, JsonSchema)]
struct Order {
    order_id: String,
    item_id: &'static str,
    quantity: u32,
    total_rupees: u32,
    status: Status,
}

#[derive(Deserialize, JsonSchema)]
struct NewOrder {
    /// An `item_id` from cafe://menu/today.
    item_id: String,
    #[schemars(range(min = 1))]
    quantity: u32,
}

#[derive(Deserialize, JsonSchema)]
struct OrderId {
    /// The `order_id` that `place_order` gave.
    order_id: String,
}

#[derive(Deserialize, JsonSchema)]
struct Budget {
    /// How much to spend, in rupees.
    rupees: String,
}

pub struct Cafe {
    items: Mutex<Vec<Item>>,
    orders: Mutex<Vec<Order>>,
}

#[resource_router]
#[tool_router]
#[prompt_router]
impl Cafe {
    /// Everything that can still be ordered today.
    #[resource("cafe://menu/today", title = "Today's menu", priority = 1.0)]
    fn menu(&self) -> Json<Vec<Item>> {
        Json(self.items.lock().iter().filter(|item| item.portions_left > 0).cloned().collect())
    }

    /// What can still be ordered for one meal.
    #[resource("cafe://menu/{meal}")]
    fn meal_menu(&self, meal: Meal) -> Json<Vec<Item>> {
        Json(self.menu().0.into_iter().filter(|item| item.meals.contains(&meal)).collect())
    }

    /// One item, sold out or not.
    #[resource("cafe://item/{item_id}", complete(item_id = Self::complete_item))]
    fn item(&self, item_id: &str) -> Answer<Json<Item>> {
        Ok(Json(find_item(&mut self.items.lock(), item_id)?.clone()))
    }

    async fn complete_item(&self, request: CompletionRequest) -> Completions {
        request.matching(self.items.lock().iter().map(|item| item.item_id))
    }

    /// When the cafe is open.
    #[resource("cafe://hours", ttl_ms = 86_400_000, cache_scope = "public")]
    fn hours() -> &'static str {
        "Open every day from 05:00 to 23:00 (IST). Biryani from 12:00 until it runs out."
    }

    /// Orders one item from today's menu.
    #[tool(annotations(destructive_hint = false, open_world_hint = false))]
    fn place_order(
        &self,
        Parameters(NewOrder { item_id, quantity }): Parameters<NewOrder>,
        notifier: Notifier,
    ) -> Answer<Json<Order>> {
        let mut orders = self.orders.lock();
        let mut items = self.items.lock();
        let item = find_item(&mut items, &item_id)?;
        item.portions_left = item.portions_left.checked_sub(quantity).ok_or_else(|| {
            let Item { name, portions_left, .. } = item;
            ResourceError::invalid(format!(
                "{name}: {portions_left} left. Order fewer, or something else."
            ))
        })?;
        stock_changed(item, &notifier);
        let order = Order {
            order_id: format!("CC-{}", orders.len() + 1),
            item_id: item.item_id,
            quantity,
            total_rupees: quantity * item.rupees,
            status: Status::Placed,
        };
        orders.push(order.clone());
        Ok(Json(order))
    }

    /// Cancels an order for good, and puts its portions back on the menu.
    #[tool(annotations(destructive_hint = true, idempotent_hint = true, open_world_hint = false))]
    fn cancel_order(
        &self,
        Parameters(OrderId { order_id }): Parameters<OrderId>,
        notifier: Notifier,
    ) -> Answer<Json<Order>> {
        let mut orders = self.orders.lock();
        let order = find_order(&mut orders, &order_id)?;
        if std::mem::replace(&mut order.status, Status::Cancelled) == Status::Placed {
            let mut items = self.items.lock();
            let item = find_item(&mut items, order.item_id)?;
            item.portions_left += order.quantity;
            stock_changed(item, &notifier);
        }
        Ok(Json(order.clone()))
    }

    /// Looks an order up.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn order_status(
        &self,
        Parameters(OrderId { order_id }): Parameters<OrderId>,
    ) -> Answer<Json<Order>> {
        Ok(Json(find_order(&mut self.orders.lock(), &order_id)?.clone()))
    }

    /// Plans a meal within a budget.
    #[prompt]
    fn plan_meal(&self, Parameters(Budget { rupees }): Parameters<Budget>) -> Vec<PromptMessage> {
        let request = format!(
            "Read cafe://menu/today and suggest a meal for at most {rupees} rupees. Ask me before you order."
        );
        vec![PromptMessage::new_text(Role::User, request)]
    }
}

fn find_item<'a>(items: &'a mut [Item], item_id: &str) -> Answer<&'a mut Item> {
    items.iter_mut().find(|item| item.item_id == item_id).ok_or_else(|| {
        ResourceError::not_found(format!(
            "There is no item `{item_id}`. Take an id from cafe://menu/today."
        ))
    })
}

fn find_order<'a>(orders: &'a mut [Order], order_id: &str) -> Answer<&'a mut Order> {
    orders.iter_mut().find(|order| order.order_id == order_id).ok_or_else(|| {
        ResourceError::not_found(format!(
            "There is no order `{order_id}`. Use the id that place_order gave."
        ))
    })
}

fn stock_changed(item: &Item, notifier: &Notifier) {
    notifier.updated(format!("cafe://item/{}", item.item_id));
    notifier.updated_where(|uri| uri.to_lowercase().starts_with("cafe://menu/"));
}

pub fn server() -> Result<Server<Cafe>, RouteError> {
    use Meal::{Breakfast, Dinner, Lunch};
    let item = |item_id, name, rupees, meals, portions_left| Item {
        item_id,
        name,
        rupees,
        meals,
        portions_left,
    };
    let items = vec![
        item("irani-chai", "Irani chai", 25, &[Breakfast, Lunch, Dinner], 300),
        item("osmania-biscuit", "Osmania biscuit", 10, &[Breakfast, Lunch, Dinner], 400),
        item("bun-maska", "Bun maska", 40, &[Breakfast], 60),
        item("dilkush", "Dilkush", 35, &[Breakfast, Lunch], 24),
        item("veg-biryani", "Vegetable dum biryani", 190, &[Lunch, Dinner], 30),
        item("mutton-biryani", "Mutton dum biryani", 320, &[Lunch, Dinner], 8),
    ];
    Server::builder("charminar-cafe", "1.0.0")
        .with_instructions("Read cafe://menu/today for item ids and prices before you order.")
        .with_resources(Cafe::resource_router()?)
        .with_read_resource_tool()
        .with_tools(Cafe::tool_router())
        .with_prompts(Cafe::prompt_router())
        .build(Cafe { items: Mutex::new(items), orders: Mutex::default() })
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    Ok(server()?.serve_stdio().await?)
}
