// The C++ API of IEEE 1516.1-2010, as the C functions that native.rs declares. It knows nothing of the object model.
// It is C++14, since the standard's headers use what C++17 has removed.

// Some RTIs use it in their headers without including it.
#include <memory>

#include <RTI/LogicalTimeFactory.h>
#include <RTI/NullFederateAmbassador.h>
#include <RTI/RTIambassador.h>
#include <RTI/RTIambassadorFactory.h>
#include <RTI/time/HLAfloat64Interval.h>
#include <RTI/time/HLAfloat64Time.h>

#include <codecvt>
#include <cstdint>
#include <locale>
#include <sstream>
#include <stdexcept>
#include <unordered_map>

using namespace rti1516e;

struct Bytes {
    const void* data;
    size_t length;
};

using Receive = void (*)(void* heard, int32_t kind, const Bytes* values, size_t count);

namespace {

using Utf8 = std::wstring_convert<std::codecvt_utf8<wchar_t>>;

struct Class {
    bool isObject;
    ObjectClassHandle object;
    std::vector<AttributeHandle> attributes;
    InteractionClassHandle interaction;
    std::vector<ParameterHandle> parameters;
};

struct Link : NullFederateAmbassador {
    std::unique_ptr<RTIambassador> rti;
    std::wstring federation;
    std::vector<Class> classes;
    std::unordered_map<uint32_t, ObjectInstanceHandle> objects;
    // What has come since the last poll. A kind of -1 is a request for attributes.
    std::vector<std::pair<int32_t, ParameterHandleValueMap>> inbox;
    bool isWaiting = false, isLost = false;
    double granted = 0;
    std::string error;

    void grant(const LogicalTime& time) {
        granted = HLAfloat64Time(time).getTime();
        isWaiting = false;
    }

    void timeRegulationEnabled(const LogicalTime& time) noexcept override { grant(time); }
    void timeAdvanceGrant(const LogicalTime& time) noexcept override { grant(time); }
    void connectionLost(const std::wstring&) noexcept override { isLost = true; }

    void provideAttributeValueUpdate(ObjectInstanceHandle, const AttributeHandleSet&,
                                     const VariableLengthData&) noexcept override {
        inbox.emplace_back(-1, ParameterHandleValueMap());
    }

    void receiveInteraction(InteractionClassHandle handle, const ParameterHandleValueMap& values,
                            const VariableLengthData&, OrderType, TransportationType,
                            SupplementalReceiveInfo) noexcept override {
        for (size_t kind = 0; kind < classes.size(); kind++) {
            if (classes[kind].isObject || classes[kind].interaction != handle) continue;
            inbox.emplace_back(int32_t(kind), ParameterHandleValueMap());
            // The RTI's own bytes last only for this call.
            for (const auto& value : values) {
                inbox.back().second[value.first].setData(value.second.data(), value.second.size());
            }
        }
    }

    void receiveInteraction(InteractionClassHandle handle, const ParameterHandleValueMap& values,
                            const VariableLengthData& tag, OrderType sent, TransportationType transport,
                            const LogicalTime&, OrderType, SupplementalReceiveInfo info) noexcept override {
        receiveInteraction(handle, values, tag, sent, transport, info);
    }

    void receiveInteraction(InteractionClassHandle handle, const ParameterHandleValueMap& values,
                            const VariableLengthData& tag, OrderType sent, TransportationType transport,
                            const LogicalTime&, OrderType, MessageRetractionHandle,
                            SupplementalReceiveInfo info) noexcept override {
        receiveInteraction(handle, values, tag, sent, transport, info);
    }

    bool evoke(double seconds) {
        const bool hasMore = rti->evokeCallback(seconds);
        if (isLost) throw std::runtime_error("the connection has ended");
        return hasMore;
    }

    void awaitGrant() {
        while (isWaiting) evoke(0.01);
    }
};

template <typename Work> const char* guarded(Link* link, Work work) noexcept {
    try {
        work();
        return nullptr;
    } catch (const rti1516e::Exception& fault) {
        link->error = Utf8("the RTI has failed").to_bytes(fault.what());
    } catch (const std::exception& fault) {
        link->error = fault.what();
    } catch (...) {
        link->error.clear();
    }
    if (link->error.empty()) link->error = "the RTI gives no reason";
    return link->error.c_str();
}

}  // namespace

extern "C" {

Link* warpball_hla_new() noexcept { return new Link(); }

const char* warpball_hla_join(Link* link, const char* address, const char* federation, const char* model, double* time) {
    return guarded(link, [&] {
        const std::vector<std::wstring> modules{Utf8().from_bytes(model)};
        link->federation = Utf8().from_bytes(federation);
        // This call also keeps the linker from dropping the time library, which the RTI's own needs and does not name.
        if (!LogicalTimeFactoryFactory::makeLogicalTimeFactory(L"HLAfloat64Time").get()) {
            throw std::runtime_error("its time library has no HLAfloat64Time");
        }
        link->rti.reset(RTIambassadorFactory().createRTIambassador().release());
        link->rti->connect(*link, HLA_EVOKED, Utf8().from_bytes(address));
        try {
            link->rti->createFederationExecution(link->federation, modules, L"HLAfloat64Time");
        } catch (const FederationExecutionAlreadyExists&) {
        }
        link->rti->joinFederationExecution(L"warpball", link->federation, modules);
        link->isWaiting = true;
        link->rti->enableTimeRegulation(HLAfloat64Interval(0));
        link->awaitGrant();
        *time = link->granted;
    });
}

const char* warpball_hla_declare(Link* link, bool isObject, bool isReceived, const char* name, const char* fields) {
    return guarded(link, [&] {
        Class made{isObject, {}, {}, {}, {}};
        RTIambassador& rti = *link->rti;
        std::wistringstream words(Utf8().from_bytes(fields));
        if (isObject) {
            made.object = rti.getObjectClassHandle(Utf8().from_bytes(name));
            for (std::wstring word; words >> word;) made.attributes.push_back(rti.getAttributeHandle(made.object, word));
            rti.publishObjectClassAttributes(made.object, {made.attributes.begin(), made.attributes.end()});
        } else {
            made.interaction = rti.getInteractionClassHandle(Utf8().from_bytes(name));
            for (std::wstring word; words >> word;) {
                made.parameters.push_back(rti.getParameterHandle(made.interaction, word));
            }
            isReceived ? rti.subscribeInteractionClass(made.interaction) : rti.publishInteractionClass(made.interaction);
        }
        link->classes.push_back(made);
    });
}

const char* warpball_hla_send(Link* link, int32_t kind, uint32_t id, const Bytes* values, size_t count, double time) {
    return guarded(link, [&] {
        const Class& of = link->classes.at(kind);
        AttributeHandleValueMap attributes;
        ParameterHandleValueMap parameters;
        for (size_t field = 0; field < count; field++) {
            auto& value = of.isObject ? attributes[of.attributes.at(field)] : parameters[of.parameters.at(field)];
            value.setData(values[field].data, values[field].length);
        }
        if (!of.isObject) {
            link->rti->sendInteraction(of.interaction, parameters, {}, HLAfloat64Time(time));
            return;
        }
        if (!link->objects.count(id)) link->objects[id] = link->rti->registerObjectInstance(of.object);
        link->rti->updateAttributeValues(link->objects[id], attributes, {}, HLAfloat64Time(time));
    });
}

const char* warpball_hla_delete(Link* link, uint32_t id, double time) {
    return guarded(link, [&] {
        link->rti->deleteObjectInstance(link->objects.at(id), {}, HLAfloat64Time(time));
        link->objects.erase(id);
    });
}

const char* warpball_hla_advance(Link* link, double time) {
    return guarded(link, [&] {
        if (time <= link->granted) return;
        link->isWaiting = true;
        link->rti->timeAdvanceRequestAvailable(HLAfloat64Time(time));
        link->awaitGrant();
    });
}

const char* warpball_hla_poll(Link* link, Receive receive, void* heard) {
    return guarded(link, [&] {
        for (int turn = 0; turn < 4096 && link->evoke(0); turn++) {
        }
        for (const auto& letter : link->inbox) {
            std::vector<Bytes> values;
            for (size_t field = 0; letter.first >= 0 && field < link->classes[letter.first].parameters.size(); field++) {
                const auto found = letter.second.find(link->classes[letter.first].parameters[field]);
                const bool isGiven = found != letter.second.end();
                values.push_back(isGiven ? Bytes{found->second.data(), found->second.size()} : Bytes{nullptr, 0});
            }
            receive(heard, letter.first, values.data(), values.size());
        }
        link->inbox.clear();
    });
}

// Each step may fail, as when others are still joined or the RTI is gone.
void warpball_hla_free(Link* link) noexcept {
    if (link->rti && !link->isLost) {
        guarded(link, [&] { link->rti->resignFederationExecution(CANCEL_THEN_DELETE_THEN_DIVEST); });
        guarded(link, [&] { link->rti->destroyFederationExecution(link->federation); });
        guarded(link, [&] { link->rti->disconnect(); });
    }
    guarded(link, [&] { link->rti.reset(); });
    delete link;
}
}
